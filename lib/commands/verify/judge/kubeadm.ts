import { generateKeyPairSync } from "node:crypto";
import { parse, stringify } from "yaml";
import type { PlainObject } from "../../../base/objects.js";
import { pace } from "../../../base/pace.js";
import type { ThrowAwayNode } from "../../../providers/kind/image/throw-away.js";
import { valueAt } from "../../../config/paths.js";
import type { SimulatedNode } from "../../../config/kind/nodes.js";
import { refusalIn } from "./words.js";

/** By its full path: the kubeadm on PATH may be a wrapper that waits for systemd. */
const KUBEADM = 'file=$(mktemp) && cat >"$file" && exec /usr/bin/kubeadm "$@" --config="$file" 2>&1';

/** Phases that read and validate the whole config, and write at most a few files. */
const PHASES = {
  manifests: ["init", "phase", "control-plane", "all"],
  join: ["join", "phase", "control-plane-prepare", "certs"],
};

/** Takes a program out of the images that a node image carries: as archives, or loaded into containerd's store. */
const RUN_COMPONENT = `
seconds=$1 program=$2 && shift 2 && cd "$(mktemp -d)" || exit 0
unpack() { gzip -dcf | tar -x --wildcards "*bin/$program" 2>/dev/null; }
for archive in /kind/images/*.tar; do
  for layer in $(tar -tvf "$archive" 2>/dev/null | sort -rnk3 | awk '$3 > 1e7 { print $6 }'); do
    tar -xOf "$archive" "$layer" | unpack && break 2
  done
done
found=$(find . /var/lib/containerd -type f -name "$program" 2>/dev/null | head -n 1)
[ "$found" ] || for blob in $(find /var/lib/containerd -path '*/blobs/*' -size +10M -exec ls -S {} + 2>/dev/null); do
  unpack <"$blob" && found=$(find . -type f -name "$program") && break
done
[ "$found" ] || exit 0
exec timeout --signal=KILL "$seconds" "$found" "$@" 2>&1`;

/** The API server reads its key for service accounts before it checks its other flags. The private key serves as both. */
const WRITE_KEY = "mkdir -p /etc/kubernetes/pki && cd /etc/kubernetes/pki && tee sa.key >sa.pub";

function signingKey(): string {
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  return privateKey.export({ type: "sec1", format: "pem" }).toString();
}

function configOf({ isFirst, documents }: SimulatedNode): string {
  const edited = (kind: string, document: PlainObject): PlainObject[] => {
    // Without controlPlane, the phase of a joining node ends before it would call the API server.
    if (kind === "JoinConfiguration") return isFirst ? [] : [{ ...document, controlPlane: undefined }];
    return isFirst ? [document] : [];
  };
  const texts = [...documents].flatMap((entry) => edited(...entry)).map((one) => stringify(one, { version: "1.1" }));
  return texts.join("---\n");
}

/** Asks the kubeadm of a throw-away node, and the programs that it would start. */
export class KubeadmJudge {
  constructor(
    private readonly shell: ThrowAwayNode,
    private readonly patience: number,
  ) {}

  /** kubeadm's words, if it refuses a node's config. */
  ask(node: SimulatedNode): Promise<string | undefined> {
    // kubeadm looks a label such as "stable" up on the internet.
    const release = node.documents.get("ClusterConfiguration")?.kubernetesVersion;
    if (node.isFirst && !/^v?\d+\.\d+\.\d/.test(String(release))) return Promise.resolve(undefined);
    return this.run(KUBEADM, node.isFirst ? PHASES.manifests : PHASES.join, configOf(node));
  }

  /**
   * The words of a program of the control plane, if it refuses the flags that `ask` had kubeadm write for it. It checks
   * them first, and then ends for want of its certificates.
   */
  async askComponent(program: string): Promise<string | undefined> {
    const manifest = await this.shell.sh('cat "/etc/kubernetes/manifests/$1.yaml"', [program]);
    const [container] = (valueAt(parse(manifest.stdout), ["spec", "containers"]) ?? []) as { command: string[] }[];
    if (!container) return undefined;
    if (program === "kube-apiserver") await this.shell.sh(WRITE_KEY, [], { input: signingKey() });
    return this.run(RUN_COMPONENT, [String(pace.seconds(this.patience)), program, ...container.command.slice(1)]);
  }

  private async run(script: string, args: string[], input?: string): Promise<string | undefined> {
    const { exitCode, stdout } = await this.shell.sh(script, args, { input, patience: this.patience });
    return refusalIn({ exitCode, output: stdout });
  }
}
