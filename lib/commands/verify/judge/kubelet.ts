import { mergePatch, type PlainObject } from "../../../base/objects.js";
import { pace } from "../../../base/pace.js";
import type { ThrowAwayNode } from "../../../providers/kind/image/throw-away.js";
import type { KubernetesVersion } from "../../../model/version.js";
import { valueAt } from "../../../config/paths.js";
import { aboutFlag } from "../../../config/facts/flags.js";
import { flagsOf, type SimulatedNode } from "../../../config/kind/nodes.js";
import { refusalIn } from "./words.js";

const GIVEN_KUBELET = "/usr/local/bin/kubelet-under-test";
const SOCKET = "/run/containerd/containerd.sock";

/** A kubelet checks much of its config only once it has a runtime and a kernel log. It gets no further than its start. */
const PREPARE = `
ln -s /dev/null /dev/kmsg
printf 'version = 2\\nroot = "/tmp/containerd"\\n[plugins."io.containerd.grpc.v1.cri".containerd]\\nsnapshotter = "native"\\n' >/tmp/containerd.toml
containerd --config /tmp/containerd.toml >/dev/null 2>&1 </dev/null &
timeout 5 sh -c 'until [ -S ${SOCKET} ]; do sleep 0.05; done'`;

/** Once sed has gone, the kubelet's next line of log ends it. What follows its start needs a real node's privileges. */
const RUN = `
seconds=$1 kubelet=$2 && shift 2 && folder=$(mktemp -d) && cat >"$folder/config.json" || exit 0
{
  timeout --signal=KILL "$seconds" "$kubelet" --config="$folder/config.json" --root-dir="$folder" --cert-dir="$folder/pki" "$@" 2>&1
  echo "exit code $?"
} | sed '/Started kubelet/q'`;

export interface KubeletCase {
  config: PlainObject;
  args: string[];
}

/** Replaces the sound values that need an API server, systemd or a real node's files. A wrong value stays. */
function standingAlone(config: PlainObject): PlainObject {
  const isByWebhook = [undefined, "", "Webhook"].includes(valueAt(config, ["authorization", "mode"]) as string);
  return mergePatch(config, {
    authentication: { anonymous: { enabled: true }, webhook: { enabled: false }, x509: null },
    ...(isByWebhook && { authorization: { mode: "AlwaysAllow" } }),
    ...(config.cgroupDriver === "systemd" && { cgroupDriver: "cgroupfs" }),
    ...(Boolean(config.cgroupRoot) && { cgroupRoot: "/" }),
    failSwapOn: false,
    staticPodPath: null,
    staticPodURL: null,
    tlsCertFile: null,
    tlsPrivateKeyFile: null,
  });
}

/** Flags that would undo `standingAlone`. */
const NEEDS_A_NODE =
  /^((anonymous-auth|authentication-token-webhook|client-ca-file)=|authorization-mode=Webhook$|cgroup-driver=systemd$|(cgroup-root|fail-swap-on|kubeconfig|bootstrap-kubeconfig|manifest-url|container-runtime-endpoint|image-service-endpoint|cloud-provider(?!=external))(=|$))/;

/** What a node's kubelet is started with, as far as it can be without the node. */
export function kubeletCase(node: SimulatedNode, config: PlainObject, version: KubernetesVersion): KubeletCase {
  const flags = [...flagsOf(node)]
    .map(([name, value]) => `${name}=${value}`)
    .filter((flag) => !NEEDS_A_NODE.test(flag));
  // kubeadm writes all flags into one variable, which systemd splits at each space outside quotes.
  const words = flags.flatMap((flag) => (/["'\\]/.test(flag) ? [`--${flag}`] : `--${flag}`.trim().split(/\s+/)));
  const remote =
    aboutFlag("container-runtime", version).type && version.is("<1.27") ? ["--container-runtime=remote"] : [];
  return {
    config: standingAlone(config),
    args: [...remote, `--container-runtime-endpoint=unix://${SOCKET}`, ...words],
  };
}

/** Readies a throw-away node, and returns a way to hear its kubelet, or the given one, refuse a case. */
export async function kubeletJudge(
  shell: ThrowAwayNode,
  binary: string | undefined,
  patience: number,
): Promise<(kubeletCase: KubeletCase) => Promise<string | undefined>> {
  await Promise.all([shell.sh(PREPARE), binary && shell.copyIn(binary, GIVEN_KUBELET)]);
  return async ({ config, args }) => {
    const all = [String(pace.seconds(patience)), binary ? GIVEN_KUBELET : "kubelet", ...args];
    const { stdout } = await shell.sh(RUN, all, { input: JSON.stringify(config), patience: 2 * patience });
    const end = /^exit code (\d+)\s*$(?![^])/m.exec(stdout);
    return end ? refusalIn({ exitCode: Number(end[1]), output: stdout.slice(0, end.index) }) : undefined;
  };
}
