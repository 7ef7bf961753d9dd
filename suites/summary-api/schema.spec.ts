import { expect, pods, present, requiring, useNode, type FsStats, type Summary, type TestPod } from "nodeproof";
import { CGROUPS, CONFORMANCE, CONFORMANCE_SMOKE } from "../support/labels.js";
import { podTime } from "../support/pod-time.js";
import { secondsOf } from "../support/units.js";
import { entriesOf, untilMeasured } from "./readings.js";

const within = (parent: string, fields: string[]): string[] => fields.map((field) => `${parent}.${field}`);

const CPU = within("cpu", ["time", "usageNanoCores", "usageCoreNanoSeconds"]);
const MEMORY = within("memory", ["time", "usageBytes", "workingSetBytes", "rssBytes", "pageFaults", "majorPageFaults"]);
const USAGE = ["startTime", ...CPU, ...MEMORY];
const FS = ["time", "availableBytes", "capacityBytes", "usedBytes", "inodes", "inodesFree", "inodesUsed"];
const SWAP = within("swap", ["time", "swapUsageBytes"]);

/** The fields that each level promises, by the releases that have them. */
const FIELDS = {
  node: {
    "*": [
      "nodeName",
      ...USAGE,
      "memory.availableBytes",
      "network.time",
      "network.interfaces",
      ...within("fs", FS),
      ...within("runtime.imageFs", FS),
      ...within("rlimit", ["time", "maxpid", "curproc"]),
    ],
    ">=1.30": SWAP,
    ">=1.31": within("runtime.containerFs", FS),
  },
  pod: {
    "*": [
      ...within("podRef", ["name", "namespace", "uid"]),
      ...USAGE,
      ...within("network", ["time", "name", "rxBytes", "rxErrors", "txBytes", "txErrors", "interfaces"]),
      ...within("volume[0]", ["name", ...FS]),
      ...within("ephemeral-storage", FS),
    ],
    ">=1.19": ["process_stats.process_count"],
    ">=1.30": SWAP,
  },
  container: { "*": ["name", ...USAGE, ...within("rootfs", FS), ...within("logs", FS)], ">=1.30": SWAP },
};

function valueAt(stats: unknown, path: string): unknown {
  const step = (value: unknown, key: string): unknown => (value as Record<string, unknown> | undefined)?.[key];
  return path.replaceAll("]", "").split(/[.[]/).reduce(step, stats);
}

describe("SummaryAPI", () => {
  const node = useNode({ assumes: { pod: ["containers", "initContainers", "volumes"] }, access: "pods", early: true });
  const measured = pods.guaranteed({
    cpu: "100m",
    requests: { cpu: "10m" },
    first: "echo started",
    volumes: { scratch: {} },
  });

  function expectFields(stats: unknown, level: keyof typeof FIELDS): void {
    const due = Object.entries(FIELDS[level]).flatMap(([versions, paths]) => (node.version.is(versions) ? paths : []));
    expect(due.filter((path) => valueAt(stats, path) === undefined).join(", "), "the missing fields").to.equal("");
  }

  requiring({ labels: [...CGROUPS.labels, ...CONFORMANCE_SMOKE.labels] }).it(
    "has every field of the node",
    async () => {
      await untilMeasured("the node has every field", async () => expectFields((await node.summary()).node, "node"));
    },
  );

  function untilEveryField(pod: TestPod): Promise<void> {
    return untilMeasured("the pod has every field", async () => {
      const stats = await pod.stats();
      expectFields(stats, "pod");
      expectFields(stats.containers?.[0], "container");
    });
  }

  requiring({ labels: [...CGROUPS.labels, ...CONFORMANCE_SMOKE.labels] }).it(
    "has every field of a running pod and its container",
    async () => untilEveryField(await node.run(measured)),
  );

  requiring({ access: "exclusive", labels: ["Disruptive"] }).it(
    "has every field of a pod and its container, before and after a restart of the kubelet",
    async () => {
      const pod = await node.run(measured);
      await untilEveryField(pod);
      await node.kubelet.restart();
      await untilEveryField(pod);
    },
  );

  it("names the node, the pod and its containers as the API server does", async () => {
    const containers = [pods.container("one"), pods.container("two")];
    const pod = await node.run(pods.idle({ spec: { containers } }));

    await untilMeasured("the pod is listed with both containers", async () => {
      const summary = await node.summary();
      const listed = entriesOf(summary, pod).map(({ podRef, containers = [] }) => ({
        uid: podRef.uid,
        containers: containers.map(({ name }) => name).sort(),
      }));
      expect(summary.node.nodeName).to.equal(node.name);
      expect(listed).to.deep.equal([{ uid: pod.uid, containers: ["one", "two"] }]);
    });
  });

  it("gives the start of a pod and of its container as their start times", async () => {
    const pod = await node.run(measured);
    const began = secondsOf((await pod.status()).startTime);
    const { startTime, containers } = await untilMeasured("the container is listed", async () => {
      await pod.containerStats();
      return pod.stats();
    });

    const now = await podTime(pod);
    expect(secondsOf(startTime), "the pod's start").to.be.within(began, now);
    expect(secondsOf(containers?.[0]?.startTime), "the container's start").to.be.within(secondsOf(startTime), now);
  });

  requiring(CONFORMANCE).it("keeps the times of its samples current", async () => {
    const pod = await node.run(measured);
    const began = (await podTime(pod)) + 1;
    const samples = ["cpu", "memory"].flatMap((kind) => [`node.${kind}`, `pod.${kind}`, `pod.containers[0].${kind}`]);
    const paths = [...samples, "node.fs", "node.rlimit", "node.network", "pod.network", "pod.volume[0]"];

    const times = await untilMeasured("every sample is newer than the pod", async () => {
      const summary = await node.summary();
      const stats = { node: summary.node, pod: entriesOf(summary, pod)[0] };
      const all = paths.map((path) => ({ path, time: secondsOf(valueAt(stats, `${path}.time`) as string) }));
      for (const { path, time } of all) expect(time, `${path}.time`).to.be.at.least(began);
      return all;
    });
    const now = await podTime(pod);
    for (const { path, time } of times) expect(time, `${path}.time`).to.be.at.most(now);
  });

  it("has no file system that uses or has free more than it holds", async () => {
    const pod = await node.run(measured);
    const { node: whole, pods: listed } = await untilMeasured("the pod is measured", async () => {
      expectFields(await pod.stats(), "pod");
      return node.summary();
    });
    const stats = present(entriesOf({ node: whole, pods: listed }, pod)[0], "the pod");
    const systems: Record<string, FsStats | undefined> = {
      nodefs: whole.fs,
      imagefs: whole.runtime?.imageFs,
      volume: stats.volume?.[0],
      "ephemeral storage": stats["ephemeral-storage"],
    };

    for (const [name, fs] of Object.entries(systems)) {
      const { usedBytes = NaN, availableBytes = NaN, capacityBytes = NaN } = fs ?? {};
      const { inodesUsed = NaN, inodesFree = NaN, inodes = NaN } = fs ?? {};
      expect(Math.max(usedBytes, availableBytes), `the bytes of ${name}`).to.be.at.most(capacityBytes);
      expect(Math.max(inodesUsed, inodesFree), `the inodes of ${name}`).to.be.at.most(inodes);
    }
  });

  describe("with only_cpu_and_memory", () => {
    async function briefSummary(): Promise<Summary> {
      const pod = await node.run(measured);
      await untilMeasured("the full Summary has the pod", async () => expectFields(await pod.stats(), "pod"));
      return untilMeasured("the brief Summary has the pod", async () => {
        const summary = await node.summary({ onlyCpuAndMemory: true });
        expect(entriesOf(summary, pod)[0]).to.have.nested.property("containers[0].cpu.usageNanoCores");
        return { ...summary, pods: entriesOf(summary, pod) };
      });
    }

    requiring({
      formerTitle: "SummaryAPI with only_cpu_and_memory has the CPU and memory of the node, the pod and its container",
    }).it("has the CPU and memory of the node, the pod and its container, and no other figures", async () => {
      const summary = await briefSummary();

      for (const level of ["node", "pods[0]", "pods[0].containers[0]"]) {
        for (const field of ["cpu.usageCoreNanoSeconds", "memory.workingSetBytes"]) {
          expect(valueAt(summary, `${level}.${field}`), `${level}.${field}`).to.be.above(0);
        }
      }
      const others = [
        ...within("node", ["fs", "network", "runtime", "rlimit"]),
        ...within("pods[0]", ["network", "volume", "ephemeral-storage", "containers[0].rootfs", "containers[0].logs"]),
      ];
      expect(others.filter((path) => valueAt(summary, path) !== undefined).join(), "the other fields").to.equal("");
    });
  });
});
