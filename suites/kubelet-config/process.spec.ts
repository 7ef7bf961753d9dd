import { eventually, expect, pods, requiring, useNode } from "nodeproof";
import { CGROUPS } from "../support/labels.js";

const OWN_PROC = "/proc/$(systemctl show --property=MainPID --value kubelet)";
const HINT = "KUBE-IPTABLES-HINT";
const PANIC = "/proc/sys/kernel/panic";

interface LogLine {
  v?: number;
}

describe("KubeletConfig", () => {
  const node = useNode({ labels: ["Disruptive"] });

  // Both values need no capability: the score rises, and the limit falls.
  requiring({ kubelet: { oomScoreAdj: 123, maxOpenFiles: 1021 } }).it(
    "gives its own process the OOM score and the limit of open files that are set",
    async () => {
      expect(await node.sh(`cat ${OWN_PROC}/oom_score_adj`), "its score").to.equal("123");
      expect(await node.sh(`cat ${OWN_PROC}/limits`), "its limits").to.match(/^Max open files +1021 +1021 /m);
    },
  );

  requiring({ versions: ">=1.31", needs: { cgroup: 1 }, ...CGROUPS }).it(
    "refuses a host with cgroup v1 under failCgroupV1",
    async () => {
      expect(await node.kubelet.refusal({ kubelet: { failCgroupV1: true } })).to.match(/cgroup ?v1/i);
    },
  );

  requiring({ versions: ">=1.32", needs: { cgroup: 1 }, ...CGROUPS }).it(
    "refuses to promise the OOM kill of a whole container on cgroup v1",
    async () => {
      expect(await node.kubelet.refusal({ kubelet: { singleProcessOOMKill: false } })).to.match(
        /singleProcessOOMKill/i,
      );
    },
  );

  requiring({ versions: ">=1.24", needs: { programs: ["iptables"] } }).it(
    "leaves its hint in iptables only under makeIPTablesUtilChains",
    async () => {
      const works = await node.sh("iptables --table mangle --list-rules >/dev/null 2>&1 && echo yes || true");
      node.assume(works === "yes", "a kernel with the mangle table of iptables");
      const rulesUnder = async (makeIPTablesUtilChains: boolean): Promise<string> => {
        await node.kubelet.stop();
        await node.sh(`iptables --table mangle --delete-chain ${HINT} 2>/dev/null || true`);
        await node.kubelet.reconfigure({ kubelet: { makeIPTablesUtilChains } });
        // It sets up iptables before it syncs a pod.
        await node.run(pods.idle());
        return node.sh("iptables --table mangle --list-rules");
      };

      expect(await rulesUnder(false), "the rules without it").to.not.include(HINT);
      expect(await rulesUnder(true), "the rules with it").to.include(HINT);
    },
  );

  it("refuses a kernel setting that differs under protectKernelDefaults, and otherwise corrects it", async () => {
    // A plain file stands over the setting, so the host's is never written.
    const shadow = `${await node.scratchFolder()}/panic`;
    await node.sh('echo 0 >"$1"; mount --bind "$1" "$2"', shadow, PANIC);
    node.defer(() => node.sh('umount "$1"', PANIC));

    expect(await node.kubelet.refusal({ kubelet: { protectKernelDefaults: true } })).to.include("kernel/panic");
    expect(await node.readFile(shadow), "the setting after the refusal").to.equal("0");
    await node.kubelet.reconfigure({ kubelet: { protectKernelDefaults: false } });
    expect(await node.readFile(shadow), "the corrected setting").to.equal("10");
  });

  describe("with a logging config,", () => {
    useNode({ versions: ">=1.23" });

    requiring({ kubelet: { logging: { format: "json", verbosity: 2 } } }).it(
      "writes JSON, up to its verbosity",
      async () => {
        const pod = await node.run(pods.idle());

        const lines = await eventually("it has logged the pod", async () => {
          const journal = await node.kubelet.journal();
          expect(journal).to.include(pod.name);
          return journal.split("\n").filter((line) => line.includes(pod.name));
        });
        expect(
          lines.filter((line) => !line.startsWith("{")),
          "the lines that are not JSON",
        ).to.deep.equal([]);
        const levels = lines.map((line) => (JSON.parse(line) as LogLine).v ?? 0);
        expect(Math.max(...levels), "the highest verbosity").to.equal(2);
      },
    );

    requiring({ kubelet: { logging: { verbosity: 0, vmodule: [{ filePattern: "kubelet", verbosity: 2 }] } } }).it(
      "is verbose only in the source files that vmodule names",
      async () => {
        const pod = await node.run(pods.idle());

        await eventually("kubelet.go has logged the pod's arrival", async () =>
          expect(await node.kubelet.journal()).to.match(
            new RegExp(` kubelet\\.go:\\d+\\] "SyncLoop ADD".*${pod.name}`),
          ),
        );
        expect(await node.kubelet.journal(), "its log").to.not.include("No sandbox for pod can be found");
      },
    );
  });
});
