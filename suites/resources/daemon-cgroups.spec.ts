// The settings that name a cgroup. Each spec makes its own inside the node's, and removes it.
import { eventually, expect, nodeCgroup, pods, present, requiring, useNode } from "nodeproof";
import { CGROUPS } from "../support/labels.js";
import { MiB } from "../support/units.js";
import { cpuWeightsFor } from "./cpu-weights.js";

const HIERARCHIES = `if [ -e /sys/fs/cgroup/cgroup.controllers ]; then roots=/sys/fs/cgroup
  else roots=$(findmnt --types cgroup,cgroup2 --noheadings --output TARGET --list | grep -E '^/sys/fs/cgroup/[^/]+$'); fi`;

/** On v1 a cpuset takes no process until it has CPUs and memory. */
const MAKE = `${HIERARCHIES}
  for root in $roots; do for path; do
    mkdir -p "$root$path"
    if [ -e "$root/cpuset.memory_pressure" ]; then
      for file in cpuset.cpus cpuset.mems; do cat "$root/$file" >"$root$path/$file"; done
    fi
  done; done`;

const REMOVE = `${HIERARCHIES}
  for root in $roots; do for path; do
    [ -d "$root$path" ] || continue
    for pid in $(cat "$root$path/cgroup.procs"); do echo "$pid" >"$root/cgroup.procs" || true; done
  done; done
  for path; do case $path in *.slice) systemctl stop "\${path#/}" ;; esac; done
  for root in $roots; do for path; do
    [ ! -d "$root$path" ] || find "$root$path" -depth -type d -exec rmdir {} + || true
  done; done`;

describe("Resources", () => {
  const node = useNode({ labels: [...CGROUPS.labels, "Disruptive"] });

  /** Makes the cgroup as each driver would name it, and returns its name for the kubelet's config. */
  async function makeCgroup(name: string): Promise<string> {
    const paths = [`/${name}`, `/${name}.slice`];
    node.defer(async () => {
      await node.kubelet.reconfigure({});
      await node.sh(REMOVE, ...paths);
    });
    await node.sh(MAKE, ...paths);
    return `/${name}`;
  }

  for (const [whose, enforced] of [
    ["kube", "kube-reserved"],
    ["system", "system-reserved"],
  ] as const) {
    it(`holds the cgroup in ${whose}ReservedCgroup to its reservation under enforceNodeAllocatable`, async () => {
      const cgroup = await makeCgroup(`nodeproof${whose}`);
      await node.kubelet.reconfigure({
        kubelet: {
          [`${whose}Reserved`]: { cpu: "250m", memory: "96Mi", pid: "700" },
          [`${whose}ReservedCgroup`]: cgroup,
          enforceNodeAllocatable: ["pods", enforced],
          reservedSystemCPUs: null,
        },
      });

      await eventually("the cgroup is limited", async () => {
        const { memoryLimit, pidsLimit, cpuWeight, version } = await nodeCgroup(node, cgroup);
        expect({ memoryLimit, pidsLimit }, "its limits").to.deep.equal({ memoryLimit: 96 * MiB, pidsLimit: 700 });
        expect(cpuWeight, "its CPU weight").to.be.oneOf(cpuWeightsFor(0.25, version));
      });
    });
  }

  it("puts its pods below cgroupRoot", async () => {
    const cgroupRoot = await makeCgroup("nodeproofroot");
    await node.kubelet.reconfigure({ kubelet: { cgroupRoot } });
    const pod = await node.run(pods.idle());

    const find = 'find /sys/fs/cgroup/ -type d -name "*pod$1*" 2>/dev/null || true';
    const places = (await node.sh(find, pod.uid.replaceAll("-", "?"))).split("\n");
    expect(
      places.filter((path) => !path.includes(cgroupRoot)),
      "its cgroups elsewhere",
    ).to.deep.equal([]);
    await pod.delete();
    await pod.untilGone();
  });

  // On v2 a node's root cgroup holds no process.
  requiring({ needs: { cgroup: 1 } }).it(
    "moves a process that has no cgroup into systemCgroups, and reports those as misc",
    async () => {
      const systemCgroups = await makeCgroup("nodeproofmisc");
      const stray = await node.sh(`sleep 600 >/dev/null 2>&1 & ${HIERARCHIES}
      for root in $roots; do echo $! >"$root/cgroup.procs"; done; echo $!`);
      node.defer(() => node.sh('kill "$1"', stray));
      await node.kubelet.reconfigure({ kubelet: { systemCgroups } });

      await eventually("the process is moved", async () =>
        expect(await node.readFile(`/proc/${stray}/cgroup`), "its cgroups").to.include(`:memory:${systemCgroups}`),
      );
      await eventually("the Summary has the cgroup", async () => {
        const { systemContainers = [] } = (await node.summary()).node;
        present(
          systemContainers.find(({ name }) => name === "misc"),
          'the system container "misc"',
        );
      });
    },
  );
});
