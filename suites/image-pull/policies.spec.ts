import {
  consistently,
  eventually,
  expect,
  expectIncrease,
  requiring,
  useNode,
  type Pod,
  type TestPod,
} from "nodeproof";
import { fetchImage } from "../support/fetch-image.js";
import { CONFORMANCE, CONFORMANCE_SMOKE, RUNTIME, SMOKE } from "../support/labels.js";
import { markerOf, podOf, reasonsOf, startEvents } from "./pulls.js";

describe("ImagePull", () => {
  const node = useNode({ ...RUNTIME, needs: { registry: true } });
  const PULLS = { scrape: () => node.metrics(), labels: { operation_type: "pull_image" } };

  async function timedRun(what: string, manifest: Pod): Promise<TestPod> {
    const began = Date.now();
    const pod = await node.run(manifest);
    node.note(`${what} start: ${((Date.now() - began) / 1000).toFixed(1)} s from creation to running.`);
    return pod;
  }

  /** `prompt` runs before each look. */
  function untilWaiting(pod: TestPod, reason: string, prompt?: () => Promise<void>): Promise<unknown> {
    const history = pod.history();
    const hasWaited = async (): Promise<void> => {
      await prompt?.();
      const reasons = history.states().map(({ status }) => status?.containerStatuses?.[0]?.state?.waiting?.reason);
      expect(reasons).to.include(reason);
    };
    return eventually(`the container waits with ${reason}`, hasWaited);
  }

  requiring(CONFORMANCE_SMOKE).it("a cold pull gives Pulling, Pulled, Created and Started, in that order", async () => {
    const { reference } = await (await node.startRegistry()).push("app:1");
    const pod = await node.run(podOf(reference, "IfNotPresent"));

    expect(reasonsOf(await startEvents(pod))).to.deep.equal(["Pulling", "Pulled", "Created", "Started"]);
    expect(await markerOf(pod)).to.equal("app:1");
  });

  for (const [metric, labels, versions] of [
    ["kubelet_runtime_operations_duration_seconds", PULLS.labels, undefined],
    ["kubelet_image_pull_duration_seconds", {}, ">=1.30"],
  ] as const) {
    requiring({ versions }).it(`${metric} has the duration of a cold pull, once`, async () => {
      const registry = await node.startRegistry();
      const { reference } = await registry.push("app:1");
      const total = async (): Promise<number> => (await node.metrics()).total(`${metric}_sum`, labels);
      const before = await total();
      const once = { ...PULLS, metric: `${metric}_count`, labels, by: 1, holdSeconds: 0 };
      const { held, whole } = await expectIncrease(once, async () => {
        await registry.pause();
        const began = Date.now();
        const pod = await node.submit(podOf(reference, "IfNotPresent"));
        await pod.untilEvent("Pulling");
        const pulling = Date.now();
        // The hold is most of the whole, on a slow host too, so that twice the duration does not fit.
        const seconds = 4 + (2 * (pulling - began)) / 1000;
        const hangs = async (): Promise<unknown> => expect(reasonsOf(await pod.events())).to.not.include("Pulled");
        await consistently("the pull hangs", hangs, { seconds });
        await registry.resume();
        await pod.untilEvent("Pulled");
        const whole = (Date.now() - began) / 1000;
        // By then the kubelet has counted all that it will for this pull.
        await pod.untilRunning();
        return { held: seconds, whole };
      });

      // The event comes just before the pull begins.
      expect((await total()) - before, "the pull's seconds").to.be.within(0.75 * held, whole);
    });
  }

  it("a pre-pulled image starts with no pull", async () => {
    const registry = await node.startRegistry();
    const { reference } = await registry.push("app:1");
    const pulls = { ...PULLS, metric: "kubelet_runtime_operations_total" };
    await expectIncrease({ ...pulls, by: 1, holdSeconds: 0 }, () => timedRun("Cold", podOf(reference, "IfNotPresent")));
    await registry.pause();

    await expectIncrease({ ...pulls, by: 0, holdSeconds: 0 }, async () => {
      const events = await startEvents(await timedRun("Pre-pulled", podOf(reference, "IfNotPresent")));
      expect(reasonsOf(events)).to.deep.equal(["Pulled", "Created", "Started"]);
      expect(events[0]?.message).to.include("already present on machine");
    });
  });

  for (const [policy, expected] of [
    ["Always", "new"],
    ["IfNotPresent", "old"],
    ["Never", "old"],
  ] as const) {
    it(`${policy} runs the ${expected} image after its tag has moved`, async () => {
      const registry = await node.startRegistry();
      const { reference } = await registry.push("app:1", "old");
      await fetchImage(node, registry, reference);
      await registry.push("app:1", "new");

      expect(await markerOf(await node.run(podOf(reference, policy)))).to.equal(expected);
    });
  }

  requiring(SMOKE).it("a digest runs exactly that image, and the status names it", async () => {
    const registry = await node.startRegistry();
    const { digest } = await registry.push("app:1", "old");
    await registry.push("app:1", "new");
    const pod = await node.run(podOf(registry.reference(`app@${digest}`), "Always"));

    expect(await markerOf(pod)).to.equal("old");
    expect((await pod.containerStatus()).imageID).to.include(digest);
  });

  it("Never leaves a pod waiting for an image that only the registry has", async () => {
    const { reference } = await (await node.startRegistry()).push("app:1");
    const pod = await node.submit(podOf(reference, "Never"));
    await untilWaiting(pod, "ErrImageNeverPull");

    await eventually("its events say so, and name no pull", async () => {
      expect(reasonsOf(await pod.events()))
        .to.include("ErrImageNeverPull")
        .and.to.not.include("Pulling");
    });
  });

  requiring(CONFORMANCE).it("a missing image gives ErrImagePull, then ImagePullBackOff, in a Pending pod", async () => {
    const pod = await node.submit(podOf((await node.startRegistry()).reference("missing:1"), "Always"));

    await untilWaiting(pod, "ErrImagePull");
    // The status shows the back-off only after another sync.
    await untilWaiting(pod, "ImagePullBackOff", () => pod.resync());
    expect((await pod.status()).phase).to.equal("Pending");
  });

  it("a pod starts by itself once its missing image is pushed", async () => {
    const registry = await node.startRegistry();
    const pod = await node.submit(podOf(registry.reference("late:1"), "Always"));
    await untilWaiting(pod, "ErrImagePull");
    await registry.push("late:1");
    await pod.untilRunning();

    expect(await markerOf(pod)).to.equal("late:1");
  });
});
