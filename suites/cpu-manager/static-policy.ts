import { check, consistently, eventually, expect, type Container, type TestNode, type TestPod } from "nodeproof";

export const PRINT_CPUS = "awk '/^Cpus_allowed_list/ { print $2 }' /proc/self/status";

/** The fields that make a container one of a Guaranteed pod. */
export function limitedTo(cpu: number | string): Pick<Container, "resources"> {
  return { resources: { limits: { cpu: String(cpu), memory: "64Mi" } } };
}

export function allCpusBut(node: TestNode, taken: number[]): number[] {
  return node.host.cpus.filter((cpu) => !taken.includes(cpu));
}

/** Asserts that a container is pinned to this many CPUs, and returns them. */
export async function pinnedCpus(pod: TestPod, count = 1, container?: string): Promise<number[]> {
  const cpus = await pod.cpus(container);
  expect(cpus, `the CPUs of ${pod.name}`).to.have.lengthOf(count);
  return cpus;
}

async function expectCpus(pod: TestPod, cpus: number[], container?: string): Promise<void> {
  expect(await pod.cpus(container), `the CPUs of ${pod.name}`).to.deep.equal(cpus);
}

/** Waits for a few passes of the loop that moves containers and frees CPUs. */
export function untilReconciled(node: TestNode, what: string, holds: () => Promise<void>): Promise<void> {
  return eventually(what, holds, { within: 25 + 3 * node.periods.cpuReconcile });
}

export function untilOnCpus(node: TestNode, pod: TestPod, cpus: number[], container?: string): Promise<void> {
  return untilReconciled(node, `${pod.name} runs on CPUs ${cpus.join()}`, () => expectCpus(pod, cpus, container));
}

/** Holds over two passes of the loop that would move the container. */
export function staysOnCpus(node: TestNode, pod: TestPod, cpus: number[], container?: string): Promise<void> {
  const seconds = 2 * node.periods.cpuReconcile;
  return consistently(`${pod.name} stays on CPUs ${cpus.join()}`, () => expectCpus(pod, cpus, container), { seconds });
}

/** Where a container may run, in words that are the same on any host. */
const PLACES = {
  exclusive: "the exclusive CPU",
  others: "every CPU but the exclusive one",
  all: "every CPU",
} as const;

/** A named check of where a pod may run, with regard to a CPU that is or was exclusive. */
export function placeCheck(
  node: TestNode,
  exclusive: number[],
): (name: string, pod: TestPod, place: keyof typeof PLACES) => Promise<void> {
  const words = new Map<string, string>([
    [exclusive.join(), PLACES.exclusive],
    [allCpusBut(node, exclusive).join(), PLACES.others],
    [node.host.cpus.join(), PLACES.all],
  ]);
  return async (name, pod, place) => {
    const cpus = (await pod.cpus()).join();
    check(name, words.get(cpus) ?? `CPUs ${cpus}`, (it) => it.to.equal(PLACES[place]));
  };
}

/** Waits until the container has been on these CPUs for three passes of that loop, without a break. */
export function untilSettledOnCpus(node: TestNode, pod: TestPod, cpus: number[]): Promise<void> {
  const seconds = 3 * node.periods.cpuReconcile;
  let since: number | undefined;
  const hasSettled = async (): Promise<void> => {
    const current = await pod.cpus();
    since = current.join() === cpus.join() ? (since ?? Date.now()) : undefined;
    expect(current, `the CPUs of ${pod.name}`).to.deep.equal(cpus);
    expect((Date.now() - (since ?? Date.now())) / 1000, "the seconds on them").to.be.at.least(seconds);
  };
  return eventually(`${pod.name} settles on CPUs ${cpus.join()}`, hasSettled, { within: 25 + 2 * seconds });
}
