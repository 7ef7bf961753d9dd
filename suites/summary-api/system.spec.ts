import {
  awaitFile,
  busyPod,
  check,
  expect,
  holdMemory,
  pods,
  present,
  requiring,
  useNode,
  type ContainerStats,
} from "nodeproof";
import { OWN_CONTAINERS } from "../support/assumptions.js";
import { CGROUPS, CONFORMANCE } from "../support/labels.js";
import { MiB } from "../support/units.js";
import { cpuReading, entriesOf, untilMeasured, untilSampledByCadvisor } from "./readings.js";

const SLEEPERS = 10;

describe("SummaryAPI", () => {
  const node = useNode();

  async function systemContainer(name: string): Promise<ContainerStats> {
    const { systemContainers = [] } = (await node.summary()).node;
    return present(
      systemContainers.find((container) => container.name === name),
      `the system container "${name}"`,
    );
  }

  requiring({ versions: ">=1.19", access: "pods", early: true, ...CGROUPS }).it(
    "process_count counts the processes of all of a pod's containers",
    async () => {
      const script = `trap 'exit 0' TERM; for i in $(seq ${SLEEPERS}); do sleep 3600 & done; touch /tmp/started; wait`;
      const containers = ["main", "other"].map((name) => pods.container(name, { script }));
      const pod = await node.run(pods.idle({ spec: { containers } }));
      const countOthers = `${awaitFile("/tmp/started")}; set -- /proc/[0-9]*; echo $(($# - 1))`;
      let running = 0;
      for (const { name } of containers) running += Number(await pod.sh(countOthers, name));
      expect(running, "the processes in the containers").to.be.above(containers.length * SLEEPERS);
      const isCrio = (await pod.containerStatus()).containerID?.startsWith("cri-o:");
      await untilSampledByCadvisor(node, pod);

      await untilMeasured("the processes are counted", async () => {
        const count = (await pod.stats()).process_stats?.process_count;
        // crun keeps the processes in a cgroup below the container's, and cAdvisor counts only those of that one itself.
        node.assume(!isCrio || count !== 0, "that CRI-O keeps a container's processes in the container's own cgroup");
        // The sandbox's own, one or two, may count too.
        check("process_count", count, (it) => it.to.be.within(running, running + 2));
      });
    },
  );

  requiring({ access: "host" }).it("rlimit gives the kernel's limit on processes, and a count within it", async () => {
    const limits = (await node.sh("cat /proc/sys/kernel/pid_max /proc/sys/kernel/threads-max")).split("\n").map(Number);
    const here = Number(await node.sh("set -- /proc/[0-9]*; echo $#"));
    const { rlimit } = (await untilMeasured("the Summary answers", () => node.summary())).node;

    expect(rlimit?.maxpid, "maxpid").to.be.oneOf([limits[0], Math.min(...limits)]);
    expect(rlimit?.curproc, "curproc").to.be.within(here, rlimit?.maxpid ?? 0);
  });

  requiring(CGROUPS).it('the system container "pods" holds the memory of the pods', async () => {
    await node.run(pods.idle({ first: holdMemory(48 * MiB) }));

    await untilMeasured("it has the pod's memory", async () => {
      const used = present((await systemContainer("pods")).memory?.workingSetBytes, "its working set");
      expect(used).to.be.within(48 * MiB, present((await node.summary()).node.memory?.workingSetBytes, "the node's"));
    });
  });

  requiring({ labels: [...CGROUPS.labels, ...CONFORMANCE.labels] }).it(
    "lists the kubelet and the runtime with their memory",
    async () => {
      // On a host that forbids a negative OOM score, the kubelet does not find its cgroup by itself.
      const kubeletCgroups = await node.sh("systemctl show --property=ControlGroup --value kubelet");
      await node.kubelet.reconfigure({ kubelet: { kubeletCgroups } });

      await untilMeasured("both are measured", async () => {
        for (const name of ["kubelet", "runtime"]) {
          const { memory, rootfs, logs } = await systemContainer(name);
          expect(memory?.workingSetBytes, `the working set of ${name}`).to.be.above(MiB);
          expect([rootfs, logs], "its file systems").to.deep.equal([undefined, undefined]);
        }
      });
    },
  );

  requiring({ versions: ">=1.20", access: "pods", early: true, ...OWN_CONTAINERS }).it(
    "agrees with /metrics/resource",
    async () => {
      const pod = await node.run(busyPod());
      const podLabels = { namespace: pod.namespace, pod: pod.name };
      const read = async (): Promise<Record<string, { cpu: number; memory: number }>> => {
        const summary = await node.summary({ onlyCpuAndMemory: true });
        const [stats] = entriesOf(summary, pod);
        const levels = Object.entries({ node: summary.node, pod: stats, container: stats?.containers?.[0] });
        return Object.fromEntries(
          levels.map(([whose, level]) => [
            whose,
            {
              cpu: cpuReading(level?.cpu, whose).seconds,
              memory: present(level?.memory?.workingSetBytes, "the working set"),
            },
          ]),
        );
      };

      await untilMeasured("a scrape lies between two Summaries", async () => {
        const [before, scrape, after] = [await read(), await node.metrics("/metrics/resource"), await read()];
        for (const [whose, labels] of Object.entries({ node: {}, pod: podLabels, container: podLabels })) {
          const [first, last] = [present(before[whose], whose), present(after[whose], whose)];
          const cpu = scrape.value(`${whose}_cpu_usage_seconds_total`, labels);
          expect(cpu, `the CPU time of the ${whose}`).to.be.within(first.cpu - 1e-6, last.cpu + 1e-6);
          const memory = scrape.value(`${whose}_memory_working_set_bytes`, labels);
          expect(memory, `the working set of the ${whose}`).to.be.oneOf([first.memory, last.memory]);
        }
      });
    },
  );
});
