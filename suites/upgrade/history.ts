// One history, from the baseline to the candidate and back, on which every resident of the node has its say.
import {
  check,
  checkEach,
  eventually,
  expect,
  type ContainerStatus,
  type Pod,
  type Side,
  type Takeover,
  type TestNode,
} from "nodeproof";

export type Facts = Record<string, unknown>;

/** A pod that lives through the change. */
export interface Resident {
  /** Its name in the checks, which is the same in every run. */
  role: string;
  /** In the API. */
  path: string;
  /** What must read the same under either kubelet, even in a container that has restarted. */
  facts?: () => Promise<Facts>;
  /** What a kubelet must do for it once it has taken over, by the name of the check. */
  duties?: Record<string, (step: Step) => Promise<unknown>>;
  /** The end of its life, if that is more than to be deleted. */
  leave?: () => Promise<unknown>;
}

/** Starts some residents. */
export type Arrival = (node: TestNode) => Promise<Resident | Resident[]>;

export type Step = "upgrade" | "rollback";

/** A kubelet's status of a pod follows its first sync closely. */
const SETTLE = { within: 30 };
/** More starts at once would starve a small host. */
const AT_ONCE = 4;
const FAILURES = ["AssertionError", "DeadlineError", "KubeletError"];

function statusesIn({ status }: Pod): ContainerStatus[] {
  const { initContainerStatuses = [], containerStatuses = [], ephemeralContainerStatuses = [] } = status ?? {};
  return [...initContainerStatuses, ...containerStatuses, ...ephemeralContainerStatuses];
}

/** What only a restart may change. */
function identityOf(pod: Pod): Facts {
  const { phase, reason, podIP, qosClass } = pod.status ?? {};
  const containers = statusesIn(pod).map(({ name, containerID, restartCount, state = {} }): [string, string] => [
    `container ${name}`,
    `${Object.keys(state).join()} as ${containerID ?? "none"} after ${restartCount} restarts`,
  ]);
  // A kubelet gives up the address of a pod that has ended.
  const address = phase === "Running" ? podIP : undefined;
  return { phase, reason, "QoS class": qosClass, address, ...Object.fromEntries(containers) };
}

function expectSame(before: Facts, now: Facts): void {
  const show = (value: unknown): string => JSON.stringify(value) ?? "nothing";
  const changes = Object.keys({ ...before, ...now })
    .filter((name) => show(before[name]) !== show(now[name]))
    .map((name) => `its ${name} was ${show(before[name])} and is ${show(now[name])}`);
  if (changes.length > 0) expect.fail(changes.join(", and "));
}

export class UpgradeHistory {
  private readonly node: TestNode;
  private residents: Resident[] = [];
  /** What went wrong, by the name of its check. One upset hides no other. */
  private readonly upsets: Map<string, string> = new Map();

  constructor(node: TestNode) {
    this.node = node;
  }

  /** Upstream demands a drain between minors, and promises nothing to the pods that are left. */
  private get isPromised(): boolean {
    const { baseline, candidate } = this.node.sides;
    return baseline.version.series === candidate.version.series;
  }

  async settle(...arrivals: Arrival[]): Promise<void> {
    const settleNext = async (): Promise<void> => {
      for (let arrival; (arrival = arrivals.shift());) this.residents.push(...[await arrival(this.node)].flat());
    };
    await Promise.all(Array.from({ length: AT_ONCE }, settleNext));
  }

  /** The other side takes over, and each resident is looked at. */
  async take(step: Step): Promise<void> {
    const { node } = this;
    const side: Side = step === "upgrade" ? node.sides.candidate : node.sides.baseline;
    const before = await Promise.all(
      this.residents.map(async (resident) => {
        const pod = await eventually(`${resident.role} has a whole status`, async () => {
          const now = await node.api.get<Pod>(resident.path);
          if (now.status?.phase === "Running") expect(now.status.podIP, "its address").to.be.a("string");
          return now;
        });
        return { resident, pod, facts: (await resident.facts?.()) ?? {} };
      }),
    );
    const takeover = await node.kubelet.replace(side);
    expect(takeover.running, "the containers that were handed over").to.be.above(0);
    this.noteRestarts(step, takeover);
    await Promise.all(
      before.map(async ({ resident, pod, facts }) => {
        const restarts = takeover.restarts.filter((restart) => restart.pod === pod.metadata?.name);
        const isThere =
          restarts.length > 0 ? await this.isBack(step, resident, pod) : await this.isSame(step, resident, pod);
        if (!isThere) return void (this.residents = this.residents.filter((other) => other !== resident));
        const { role, facts: read, duties = {} } = resident;
        if (read) {
          await this.expect(`${role} keeps what it has in the ${step}`, () =>
            eventually(`${role} has what it had`, async () => expectSame(facts, await read()), SETTLE),
          );
        }
        for (const [name, duty] of Object.entries(duties))
          await this.expect(`${role} ${name} after the ${step}`, () => duty(step));
      }),
    );
  }

  /** Does some work, and keeps its failure for the end. */
  private async expect(name: string, work: () => Promise<unknown>): Promise<boolean> {
    try {
      await work();
      return true;
    } catch (error) {
      if (!(error instanceof Error && FAILURES.includes(error.name))) throw error;
      this.upsets.set(name, (error.cause instanceof Error ? error.cause : error).message);
      return false;
    }
  }

  /** Sees each resident off. It then fails for what upstream promises, and tells the rest. */
  async conclude(): Promise<void> {
    const { api } = this.node;
    const remove = async ({ role, path }: Resident): Promise<void> => {
      await api.delete(path);
      await eventually(`${role} is gone`, async () =>
        expect((await api.find<Pod>(path))?.status?.phase, "its phase").to.equal(undefined),
      );
    };
    await Promise.all(
      this.residents.map((resident) =>
        this.expect(`${resident.role} ends in order`, resident.leave ?? (() => remove(resident))),
      ),
    );
    const upsets = [...this.upsets].sort(([a], [b]) => a.localeCompare(b));
    if (this.isPromised)
      checkEach(upsets, ([name, seen]) => check(name, seen, () => expect.fail(`not so that ${name}: ${seen}`)));
    else for (const [name, seen] of upsets) this.node.note(`Without a drain it is not so that ${name}: ${seen}`);
  }

  /** Across minors the verdict itself tells of them. */
  private noteRestarts(step: Step, { restarts }: Takeover): void {
    if (restarts.length === 0 || !this.isPromised) return;
    const roleOf = (pod: string): string => this.residents.find(({ path }) => path.endsWith(`/${pod}`))?.role ?? pod;
    const all = restarts.map(
      ({ pod, container, cause }) => `${container} of ${roleOf(pod)} (${cause ?? "no cause given"})`,
    );
    this.upsets.set(`every container runs on in the ${step}`, all.sort().join(", "));
  }

  private isSame(step: Step, { role, path }: Resident, before: Pod): Promise<boolean> {
    const hasSameStatus = async (): Promise<void> =>
      expectSame(identityOf(before), identityOf((await this.node.api.find<Pod>(path)) ?? {}));
    return this.expect(`${role} keeps its status in the ${step}`, () =>
      eventually(`${role} has the status that it had`, hasSameStatus, SETTLE),
    );
  }

  /** A pod whose containers do not restart has ended, which its restarts have told. */
  private async isBack(step: Step, { role, path }: Resident, before: Pod): Promise<boolean> {
    if (before.spec?.restartPolicy === "Never") return false;
    const ran = statusesIn(before).filter(({ name, state }) => state?.running && !isEphemeral(before, name));
    const runsAgain = async (): Promise<void> => {
      const now = statusesIn((await this.node.api.find<Pod>(path)) ?? {}).filter(({ state }) => state?.running);
      const isNew = now.some(({ containerID }) => ran.every((earlier) => earlier.containerID !== containerID));
      expect(
        now.map(({ name }) => name),
        "its running containers",
      ).to.include.members(ran.map(({ name }) => name));
      expect(isNew, "whether its status has a new container").to.equal(true);
    };
    return this.expect(`${role} runs again after the ${step}`, () =>
      eventually(`${role} runs again`, runsAgain, { within: 120 }),
    );
  }
}

function isEphemeral({ spec }: Pod, container: string): boolean {
  return spec?.ephemeralContainers?.some(({ name }) => name === container) ?? false;
}
