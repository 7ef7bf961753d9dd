import {
  check,
  checkEach,
  claimLocalVolume,
  eventually,
  expect,
  expectIncrease,
  logBytes,
  pods,
  present,
  requiring,
  useNode,
  writeBytes,
  type Pod,
  type Scrape,
} from "nodeproof";
import { mostForLog } from "../support/log-size.js";
import { CGROUPS } from "../support/labels.js";
import { podTime } from "../support/pod-time.js";
import { labelsOf, untilScraped } from "../support/scrapes.js";
import { KiB, MiB } from "../support/units.js";
import { expectAnswer } from "./endpoints.js";

describe("Metrics", () => {
  const node = useNode();
  const scrape = (): Promise<Scrape> => node.metrics();

  /** Pods of the cluster's own count too. */
  async function runningPods(): Promise<Pod[]> {
    return node.api.list<Pod>(`/api/v1/pods?fieldSelector=spec.nodeName%3D${node.name},status.phase%3DRunning`);
  }

  async function expectRunningContainers(metrics: Scrape): Promise<void> {
    const gauge = node.version.is("<1.19") ? "kubelet_running_container_count" : "kubelet_running_containers";
    const containers = (await runningPods()).flatMap(({ spec }) => spec?.containers ?? []);
    expect(metrics.value(gauge, { container_state: "running" }), gauge).to.equal(containers.length);
  }

  async function runTwoAndFinishTwo(): Promise<void> {
    const finish = async (): Promise<Pod> => (await node.submit(pods.script("true"))).untilPhase("Succeeded");
    const containers = [pods.container("one"), pods.container("two")];
    await Promise.all([node.run(pods.idle()), node.run(pods.idle({ spec: { containers } })), finish(), finish()]);
  }

  requiring({ access: "pods" }).it("kubelet_node_name names its own node", async () => {
    await untilScraped(node, "/metrics", "names the node", (metrics) => {
      expect(metrics.sample("kubelet_node_name")).to.deep.include({ labels: { node: node.name }, value: 1 });
    });
  });

  requiring({ access: "pods" }).it("kubernetes_build_info names the version of the binary", async () => {
    const { labels } = (await scrape()).sample("kubernetes_build_info");
    const { kubeletVersion } = present((await node.object()).status?.nodeInfo, "the node's software");

    expect(labels.git_version ?? labels.gitVersion).to.equal(kubeletVersion);
  });

  requiring({ versions: ">=1.31", access: "pods", ...CGROUPS }).it("kubelet_cgroup_version is the host's", async () => {
    expect((await scrape()).value("kubelet_cgroup_version")).to.equal(node.host.cgroup);
  });

  requiring({ versions: ">=1.18", access: "pods" }).it("kubelet_pleg_last_seen_seconds follows the clock", async () => {
    const pod = await node.run(pods.idle());
    const began = (await podTime(pod)) + 1;

    const seen = await untilScraped(node, "/metrics", "shows a later relist", (metrics) => {
      const time = metrics.value("kubelet_pleg_last_seen_seconds");
      expect(time).to.be.at.least(began);
      return time;
    });
    expect(seen).to.be.at.most(await podTime(pod));
  });

  it("the gauge of running pods counts those that run, and not those that finished", async () => {
    await runTwoAndFinishTwo();
    const gauge = node.version.is("<1.19") ? "kubelet_running_pod_count" : "kubelet_running_pods";

    await untilScraped(node, "/metrics", "counts the running pods", async (metrics) => {
      // One pass sets both gauges, so this shows that the pass works and has seen the pods.
      await expectRunningContainers(metrics);
      const excess = metrics.value(gauge) - (await runningPods()).length;
      check(`the excess of ${gauge}`, excess, (it) => it.to.equal(0));
    });
  });

  requiring({ versions: ">=1.22" }).it("counts each started container once, under its type", async () => {
    const started = { scrape, metric: "kubelet_started_containers_total" };
    const initContainers = ["one", "two"].map((name) => pods.container(name, { script: "true" }));

    await expectIncrease({ ...started, labels: { container_type: "init_container" }, by: 2 }, () =>
      expectIncrease({ ...started, labels: { container_type: "container" }, by: 1 }, async () =>
        (await node.run(pods.idle({ spec: { initContainers } }))).resync(),
      ),
    );
  });

  it("observes the start of a pod once in kubelet_pod_start_duration_seconds", async () => {
    const increase = { scrape, metric: "kubelet_pod_start_duration_seconds_count", by: 1 };

    await expectIncrease(increase, async () => (await node.run(pods.idle())).resync());
  });

  requiring({ access: "pods" }).it(
    "kubelet_container_log_filesystem_used_bytes is the size of a container's log",
    async () => {
      const pod = await node.run(pods.idle({ first: logBytes(MiB) }));
      const most = await mostForLog(pod, MiB + 128 * KiB);
      await eventually("the Summary has the log", async () => {
        expect((await pod.containerStats()).logs?.usedBytes).to.be.at.least(MiB);
      });

      await untilScraped(node, "/metrics", "has the log's size", (metrics) => {
        expectAnswer(metrics, "/metrics");
        const used = metrics.value("kubelet_container_log_filesystem_used_bytes", { ...labelsOf(pod), uid: pod.uid });
        expect(used).to.be.within(MiB, most);
      });
    },
  );

  it("kubelet_volume_stats_* are those of the claim that they name", async () => {
    const claimName = await claimLocalVolume(node);
    // A volume's statistics are those of its file system, so it gets a quiet one of its own.
    const folder = await node.api.get<{ spec: { local: { path: string } } }>(`/api/v1/persistentvolumes/${claimName}`);
    node.defer(() => node.sh('umount --lazy "$1"', folder.spec.local.path));
    await node.sh('mount -t tmpfs -o size=8m,nr_inodes=100 claim "$1"', folder.spec.local.path);
    const volumes = { data: { persistentVolumeClaim: { claimName } } };
    const pod = await node.run(pods.idle({ volumes, first: writeBytes("/data/file", 3 * MiB) }));
    await eventually("the Summary has the claim", async () =>
      expect(await pod.stats()).to.have.nested.property("volume[0].usedBytes", 3 * MiB),
    );

    await untilScraped(node, "/metrics", "has the claim's figures", (metrics) => {
      const labels = { namespace: node.namespace, persistentvolumeclaim: claimName };
      const bytes = { capacity_bytes: 8 * MiB, used_bytes: 3 * MiB, available_bytes: 5 * MiB };
      expectAnswer(metrics, "/metrics");
      checkEach(Object.entries({ ...bytes, inodes: 100, inodes_used: 2, inodes_free: 98 }), ([figure, value]) =>
        expect(metrics.value(`kubelet_volume_stats_${figure}`, labels), figure).to.equal(value),
      );
    });
  });
});
