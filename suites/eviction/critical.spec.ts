import {
  allocatableOf,
  consistently,
  DISK_BYTES,
  eventually,
  expect,
  expectIncrease,
  pods,
  present,
  requiring,
  useNode,
  writeStaticPod,
  type Pod,
} from "nodeproof";
import { consumer, runMeasured, untilEvicted } from "../support/consumers.js";
import { untilRanked } from "../support/eviction-passes.js";
import { SMOKE } from "../support/labels.js";
import { CRITICAL, expectSurvival, holdPressure, untilCondition } from "./outcomes.js";

describe("Eviction", () => {
  const node = useNode();

  /** The second ranking shows that the pass of the first has ended, with no other pod left to evict. */
  const untilPassedOver = (): Promise<void> => untilRanked(node, DISK_BYTES.signal, 2);

  requiring(DISK_BYTES.requirements).it("spares a critical pod that causes the pressure", async () => {
    const [ordinary] = await runMeasured(node, consumer());
    const critical = await holdPressure(node, DISK_BYTES);
    await untilEvicted(ordinary);

    await expectSurvival([critical], { until: untilPassedOver });
  });

  requiring(DISK_BYTES.requirements).it("spares a static pod that causes the pressure", async () => {
    const [ordinary] = await runMeasured(node, consumer());
    const first = DISK_BYTES.use(1.5 * DISK_BYTES.headroom);
    const hog = await writeStaticPod(node, pods.idle({ first, volumes: { scratch: {} } }));
    await untilCondition(node, "DiskPressure", "True");
    await hog.untilMirrored();
    await untilEvicted(ordinary);

    const runs = async (): Promise<unknown> =>
      expect((await node.api.get<Pod>(hog.path)).status?.phase).to.equal("Running");
    await consistently("the static pod runs", runs, { until: untilPassedOver });
  });

  requiring(SMOKE).it("preempts one pod to admit a critical one, and counts that", async () => {
    const requests = { memory: String(Math.floor(0.6 * (await allocatableOf(node, "memory")))) };
    // The kubelet counts a preemption only if the kill ends within 1.5 grace periods, or 10 s. A busy host exceeds 10 s.
    const spec = { terminationGracePeriodSeconds: 60 };
    const [victim, bystander] = await Promise.all([node.run(consumer({ requests, spec })), node.run(pods.idle())]);
    const increase = { metric: "kubelet_preemptions", labels: { preemption_signal: "memory" }, by: 1 };
    await expectIncrease({ ...increase, scrape: () => node.metrics() }, () =>
      node.run(pods.idle({ requests, spec: CRITICAL })),
    );

    await eventually("the victim is preempted", async () =>
      expect((await victim.status()).reason).to.equal("Preempting"),
    );
    expect((await bystander.status()).phase, "the bystander's phase").to.equal("Running");
  });

  requiring({ versions: ">=1.28", labels: ["PodDisruptionConditions"] }).it(
    "marks a pod that it preempts as a DisruptionTarget",
    async () => {
      const requests = { memory: String(Math.floor(0.6 * (await allocatableOf(node, "memory")))) };
      const victim = await node.run(consumer({ requests }));
      await node.run(pods.idle({ requests, spec: CRITICAL }));
      const { status } = await victim.untilPhase("Failed");

      expect(status?.reason).to.equal("Preempting");
      const condition = status?.conditions?.find(({ type }) => type === "DisruptionTarget");
      expect(present(condition, "the condition")).to.include({ status: "True", reason: "TerminationByKubelet" });
    },
  );
});
