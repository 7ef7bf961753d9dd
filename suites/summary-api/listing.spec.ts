import {
  consistently,
  endContainer,
  expect,
  firstExit,
  pods,
  requiring,
  restartContainer,
  restartingPod,
  sidecar,
  uniqueName,
  useNode,
  writeStaticPod,
  type TestPod,
} from "nodeproof";
import { OWN_CONTAINERS } from "../support/assumptions.js";
import { withName } from "../support/manifests.js";
import { secondsOf } from "../support/units.js";
import { entriesOf, untilMeasured } from "./readings.js";

describe("SummaryAPI", () => {
  const node = useNode({ ...OWN_CONTAINERS, access: "pods" });

  async function listedContainers(pod: TestPod): Promise<string> {
    const containers = entriesOf(await node.summary(), pod).flatMap((stats) => stats.containers ?? []);
    return containers
      .map(({ name }) => name)
      .sort()
      .join();
  }

  function untilListed(pod: TestPod, names: string): Promise<unknown> {
    return untilMeasured(`the Summary lists "${names}"`, async () =>
      expect(await listedContainers(pod)).to.equal(names),
    );
  }

  /** A Summary that has lost all its pods does not count. */
  function untilDropped(pod: TestPod, stayer: TestPod): Promise<void> {
    return untilMeasured("the pod is dropped", async () => {
      const summary = await node.summary();
      expect(entriesOf(summary, stayer), "the entries of the pod that stays").to.have.lengthOf(1);
      expect(entriesOf(summary, pod), "its entries").to.have.lengthOf(0);
    });
  }

  it("lists a restarted container once, as its new instance", async () => {
    const pod = await node.run(restartingPod());
    await untilListed(pod, "main");
    await restartContainer(pod);
    const endedAt = secondsOf((await firstExit(pod, "main")).finishedAt);

    await untilMeasured("the new instance is listed", async () => {
      expect(secondsOf((await pod.containerStats()).startTime), "its start").to.be.at.least(endedAt);
    });
    const once = async (): Promise<unknown> => expect(await listedContainers(pod)).to.equal("main");
    await consistently("it is listed once", once, { seconds: node.periods.housekeeping });
  });

  // 1.17 keeps the newest instance of each container, dead or not.
  const dropping = requiring({ versions: ">=1.18" });

  dropping.it("drops containers that have terminated", async () => {
    const [initContainers, once] = [
      [pods.container("init", { script: "true" })],
      pods.container("once", { script: "true" }),
    ];
    const pod = await node.submit(pods.idle({ spec: { initContainers, containers: [pods.container("main"), once] } }));
    await pod.untilPhase("Running");
    await untilMeasured("one container has ended", async () =>
      expect((await pod.containerStatus("once")).state).to.have.property("terminated"),
    );

    await untilListed(pod, "main");
  });

  dropping.it("drops a pod that has finished", async () => {
    const [pod, stayer] = await Promise.all([node.run(pods.idle()), node.run(pods.idle())]);
    await untilListed(pod, "main");
    await endContainer(pod);
    await pod.untilPhase("Succeeded");

    await untilDropped(pod, stayer);
  });

  it("drops a pod that was deleted", async () => {
    const [pod, stayer] = await Promise.all([node.run(pods.idle()), node.run(pods.idle())]);
    await untilListed(pod, "main");
    await pod.delete();
    await pod.untilGone();

    await untilDropped(pod, stayer);
  });

  it("lists a recreated pod under its new UID only", async () => {
    const manifest = withName(pods.idle(), uniqueName("namesake"));
    const first = await node.run(manifest);
    await untilListed(first, "main");
    await first.delete(0);
    const second = await node.run(manifest);

    await untilMeasured("the new pod is listed alone", async () => {
      expect(entriesOf(await node.summary(), second).map(({ podRef }) => podRef.uid)).to.deep.equal([second.uid]);
    });
  });

  requiring({ versions: ">=1.29", labels: ["SidecarContainers"] }).it("lists a running sidecar", async () => {
    await untilListed(await node.run(pods.idle({ spec: { initContainers: [sidecar("side")] } })), "main,side");
  });

  requiring({ access: "exclusive" }).it("lists a static pod with its volume", async () => {
    const { path, untilMirrored } = await writeStaticPod(node, pods.idle({ volumes: { scratch: {} } }));
    await untilMirrored();

    await untilMeasured("the static pod is measured", async () => {
      const stats = (await node.summary()).pods.find(({ podRef }) => path.endsWith(`/${podRef.name}`));
      expect(stats).to.have.nested.property("containers[0].memory.workingSetBytes");
      expect(stats).to.have.nested.property("volume[0].name", "scratch");
    });
  });
});
