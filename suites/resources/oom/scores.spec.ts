import {
  capacityOf,
  check,
  eventually,
  expect,
  present,
  requiring,
  useNode,
  type PodSpec,
  type TestPod,
} from "nodeproof";
import { RUNTIME, SMOKE } from "../../support/labels.js";
import { idleContainer, initContainer, podOf, sidecarContainer, SIZES, type Size } from "../sizes.js";

const PRINT_SCORE =
  'read -r own </proc/self/oom_score_adj; read -r first </proc/1/oom_score_adj; echo "scores $own $first"';

/** A container's own adjustment, and that of process 1. */
function scoresIn(pod: TestPod, container: string): Promise<{ own: number; first: number }> {
  return eventually(`${container} has logged its OOM score`, async () => {
    const [, own, first] = present(/^scores (\S+) (\S+)\n/m.exec(await pod.logs(container)), "the line");
    return { own: Number(own), first: Number(first) };
  });
}

describe("Resources", () => {
  const node = useNode({ assumes: { pod: ["resources", "containers", "initContainers"] }, ...RUNTIME, access: "pods" });

  /** A request that is this many thousandths of the node's memory, and a half, so that no rounding matters. */
  async function thousandths(count: number): Promise<Size> {
    return { requests: { memory: String(Math.round(((count + 0.5) / 1000) * (await capacityOf(node, "memory")))) } };
  }

  async function expectScores(pod: TestPod, wanted: Record<string, number>): Promise<void> {
    for (const [name, score] of Object.entries(wanted))
      check(`the OOM score adjustment of ${name}`, (await scoresIn(pod, name)).own, (it) => it.to.equal(score));
  }

  /**
   * A runtime that may not lower scores gives its own in place of any below it. The sandbox asks for less than any
   * container, so its score shows that floor, and with a shared PID namespace it is process 1.
   */
  async function expectProtected(size: Size, spec: Partial<PodSpec> = {}): Promise<void> {
    const pod = await node.run(
      podOf([idleContainer("app", size, PRINT_SCORE)], { shareProcessNamespace: true, ...spec }),
    );
    const { own, first: floor } = await scoresIn(pod, "app");
    if (floor > -997) node.note(`The runtime gives no score below ${floor}, so that is all that could be checked.`);

    expect(floor, "the sandbox's adjustment").to.be.below(999);
    // It was -998 until the sandbox was put ahead of it.
    expect(own, "the container's adjustment").to.be.within(Math.max(-998, floor), Math.max(-997, floor));
  }

  requiring(SMOKE).it("makes the containers of a BestEffort pod the OOM killer's first choice", async () => {
    const initContainers = [initContainer("init", {}, PRINT_SCORE)];

    await expectScores(await node.run(podOf([idleContainer("app", {}, PRINT_SCORE)], { initContainers })), {
      app: 1000,
      init: 1000,
    });
  });

  it("lowers a Burstable container's OOM score by its share of the node's memory, and always below BestEffort", async () => {
    const containers = [
      idleContainer("app", await thousandths(2), PRINT_SCORE),
      idleContainer("none", {}, PRINT_SCORE),
    ];
    const initContainers = [initContainer("init", await thousandths(3), PRINT_SCORE)];

    await expectScores(await node.run(podOf(containers, { initContainers })), { app: 998, none: 999, init: 997 });
  });

  it("gives a Guaranteed container the lowest OOM score that the runtime allows", () =>
    expectProtected(SIZES.Guaranteed));

  requiring({ access: "exclusive", versions: ">=1.22" }).it(
    "gives a BestEffort container of a node-critical pod the OOM score of a Guaranteed one",
    () => expectProtected({}, { priorityClassName: "system-node-critical" }),
  );

  requiring({ versions: ">=1.29", labels: ["SidecarContainers"] }).it(
    "gives a sidecar an OOM score no higher than that of any app container",
    async () => {
      const initContainers = [sidecarContainer("side", {}, PRINT_SCORE)];
      const pod = await node.run(podOf([idleContainer("app", await thousandths(2), PRINT_SCORE)], { initContainers }));

      await expectScores(pod, { app: 998, side: 998 });
    },
  );

  requiring({ versions: ">=1.32", gates: ["PodLevelResources"] }).it(
    "shares a pod-level memory request among the containers for their OOM scores",
    async () => {
      const containers = ["one", "two"].map((name) => idleContainer(name, {}, PRINT_SCORE));

      await expectScores(await node.run(podOf(containers, { resources: await thousandths(4) })), {
        one: 998,
        two: 998,
      });
    },
  );
});
