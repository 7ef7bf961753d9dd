import {
  eventually,
  expect,
  OUTLIVE_START,
  pods,
  present,
  type Container,
  type Pod,
  type PodOptions,
  type TestNode,
  type TestPod,
} from "nodeproof";
import { verdictOn } from "../starts.js";
import { RESOURCE } from "./plugin.js";

const PRINT_WIDGETS = 'echo "widgets=$WIDGETS"';

/** An idle pod that asks for widgets, and logs those that it got. */
export function widgetPod(count: number, options: PodOptions & { first?: string } = {}): Pod {
  return pods.idle({
    name: "widgets",
    ...options,
    first: `${options.first ?? ""}\n${PRINT_WIDGETS}`,
    limits: { ...options.limits, ...(count > 0 && { [RESOURCE]: String(count) }) },
  });
}

/** A further container of the same sort. */
export function widgetContainer(name: string, count: number, fields: Partial<Container> = {}): Container {
  return { ...present(widgetPod(count).spec?.containers[0], "the container"), name, ...fields };
}

export function widgetInit(name: string, count: number): Container {
  return widgetContainer(name, count, { command: ["sh", "-c", `${PRINT_WIDGETS}; ${OUTLIVE_START}`] });
}

/** The devices that a container's latest run was told of, sorted. */
export function widgetsOf(pod: TestPod, container?: string): Promise<string[]> {
  return eventually(`${container ?? pod.name} has logged its widgets`, async () => {
    const [, ids = ""] = present(/^widgets=(.*)\n/m.exec(await pod.logs(container)), "the line");
    return ids.split(",").filter(Boolean);
  });
}

/** Asserts that a pod is rejected for want of widgets. Releases differ in which of their two checks comes first. */
export async function expectNoneLeft(node: TestNode, manifest: Pod = widgetPod(1)): Promise<void> {
  const { verdict, message } = await verdictOn(await node.submit(manifest));
  expect(verdict, "the verdict on a pod too many").to.be.oneOf(["UnexpectedAdmissionError", `OutOf${RESOURCE}`]);
  expect(message, "its message").to.include(RESOURCE);
}

/** Asserts that a pod's container is still the process that it was. */
export async function expectUndisturbed(pod: TestPod): Promise<void> {
  const { restartCount, state } = await pod.containerStatus();
  expect(restartCount, "its restarts").to.equal(0);
  expect(state, "its state").to.have.property("running");
  expect(await pod.sh("echo alive"), "its answer").to.equal("alive");
}
