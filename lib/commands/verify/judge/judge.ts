import { HostError } from "../../../base/errors.js";
import { groupBy, mergePatch, type PlainObject } from "../../../base/objects.js";
import { canonicalJson } from "../../../base/text.js";
import { completeKindConfig, type KindConfig } from "../../../providers/kind/kind-config.js";
import type { EngineFacts } from "../../../providers/kind/engine/engine.js";
import type { NodeImage } from "../../../providers/kind/image/node-image.js";
import type { ImageContext } from "../../../providers/kind/image/store.js";
import { withThrowAwayNode, type ThrowAwayNode } from "../../../providers/kind/image/throw-away.js";
import { COMPONENTS } from "../../../config/checks/components.js";
import type { Diagnostic } from "../../../config/diagnostic.js";
import { KUBELET, type SimulatedNode } from "../../../config/kind/nodes.js";
import { fieldsHidingConfigz, boundFields, replacingThresholds, withoutOverrides } from "../../../config/overrides.js";
import { hasUnseenConfig } from "../../../config/plan/node.js";
import type { NodePlan, ConfigPlan, Setting } from "../../../config/plan/plan.js";
import { blame, refusalMessage } from "./blame.js";
import { askKind } from "./kind.js";
import { KubeadmJudge } from "./kubeadm.js";
import { kubeletCase, kubeletJudge } from "./kubelet.js";
import { nodesAsBooted } from "./node-files.js";

/** A program that has said nothing by then is left to the boot. */
const ANSWER_SECONDS = 15;
const KUBELETS_AT_ONCE = 4;

export interface Hearing {
  plan: ConfigPlan;
  /** The kind config that would be booted. */
  config: KindConfig;
  image: NodeImage;
  facts: EngineFacts;
  /** The binary of --kubelet. */
  kubelet?: string;
}

/** Asks the real programs about one file. Each is also asked about a plain cluster: what it says of both is not the file's. */
class Judge {
  private readonly plan: ConfigPlan;
  private readonly config: KindConfig;
  private readonly nodes: SimulatedNode[];
  private readonly plainNodes: SimulatedNode[];

  constructor(private readonly hearing: Hearing) {
    const { plan, config, image, facts } = hearing;
    this.plan = plan;
    this.config = completeKindConfig(config, image, facts);
    this.nodes = nodesAsBooted(this.config, image.version);
    const plain = completeKindConfig({ nodes: [{ role: "control-plane" }, { role: "worker" }] }, image, facts);
    this.plainNodes = nodesAsBooted(plain, image.version);
  }

  async ofKind(context: ImageContext): Promise<Diagnostic[]> {
    if (this.plan.form !== "kind") return [];
    const words = await askKind(context, this.config, this.hearing.image.version, ANSWER_SECONDS);
    return words ? [this.diagnostic("kind", blame(this.plan.clusterSettings, words), words)] : [];
  }

  async ofKubeadm(shell: ThrowAwayNode): Promise<Diagnostic[]> {
    if (this.plan.form !== "kind") return [];
    const kubeadm = new KubeadmJudge(shell, ANSWER_SECONDS);
    const alike = groupBy(this.nodes, (node) =>
      canonicalJson(node.isFirst || node.ownEdits.map(({ content }) => content.value)),
    );
    for (const [node] of alike.values()) {
      const words = await kubeadm.ask(node!);
      if (words && !(await kubeadm.ask(this.plainNodes[node!.isFirst ? 0 : 1]!))) {
        const settings = [...this.plan.clusterSettings, ...this.plan.nodes.flatMap((one) => one.settings)];
        return [this.diagnostic("kubeadm", blame(settings, words), words)];
      }
      // The plain cluster's manifests have replaced the file's.
      if (words) return [];
    }
    const diagnostics = Object.entries(COMPONENTS).map(([section, program]) =>
      this.ofComponent(kubeadm, section, program),
    );
    return (await Promise.all(diagnostics)).flat();
  }

  async ofKubelets(shell: ThrowAwayNode): Promise<Diagnostic[]> {
    const { version, nodes } = this.plan;
    const asked = nodes.flatMap((planned) => {
      const node = this.nodes.find(({ name }) => name === planned.name)!;
      if (planned.settings.length === 0 || hasUnseenConfig(node)) return [];
      return [{ planned, start: kubeletCase(node, this.kubeletConfigOf(planned), version) }];
    });
    if (asked.length === 0) return [];
    const ask = await kubeletJudge(shell, this.hearing.kubelet, ANSWER_SECONDS);
    const plain = this.plainNodes[0]!;
    const control = ask(kubeletCase(plain, plain.documents.get(KUBELET)!, version)).catch(() => undefined);
    const keyOf = ({ start }: (typeof asked)[number]): string =>
      canonicalJson([start.config, start.args.filter((arg) => !arg.startsWith("--provider-id=kind:"))]);
    const waiting = [...groupBy(asked, keyOf).values()];
    const diagnostics: Diagnostic[] = [];
    const work = async (): Promise<void> => {
      for (let group = waiting.shift(); group; group = waiting.shift()) {
        const words = await ask(group[0]!.start);
        if (!words || words === (await control)) continue;
        for (const { name, settings } of group.map(({ planned }) => planned)) {
          const setting = blame(settings, words) ?? (settings.length === 1 ? settings[0] : undefined);
          diagnostics.push({ ...this.diagnostic("the kubelet", setting, words), nodes: [name] });
        }
      }
    };
    await Promise.all(Array.from({ length: KUBELETS_AT_ONCE }, work));
    return diagnostics;
  }

  /** A component always ends here with some error, so only one about a flag of the user's counts. */
  private async ofComponent(kubeadm: KubeadmJudge, section: string, program: string): Promise<Diagnostic[]> {
    const flags = this.plan.clusterSettings.flatMap((setting): Setting[] => {
      const [top, key, ...name] = setting.path;
      if (top === section && key === "extraArgs") return [{ ...setting, form: "flag", path: name }];
      return top === "runtimeConfig" && section === "apiServer" ? [{ ...setting, asked: key?.split("/")[0] }] : [];
    });
    const first = this.nodes.find(({ isFirst }) => isFirst)!;
    const words = flags.length > 0 && !hasUnseenConfig(first) && (await kubeadm.askComponent(program));
    const setting = words && blame(flags, words);
    return setting ? [this.diagnostic(program, setting, words)] : [];
  }

  /** kubeadm gives every node the first control plane's, and nodeproof then adds the node's change. */
  private kubeletConfigOf({ change = {} }: NodePlan): PlainObject {
    const given = this.nodes.find(({ isFirst }) => isFirst)!.documents.get(KUBELET)!;
    const own = withoutOverrides(change, fieldsHidingConfigz(change));
    if (this.plan.form === "kind") return mergePatch(given, own);
    return mergePatch(given, withoutOverrides(replacingThresholds(own, given), boundFields(own)));
  }

  private diagnostic(program: string, setting: Setting | undefined, words: string): Diagnostic {
    return { severity: "fatal", at: setting?.at ?? this.plan.start, message: refusalMessage(program, setting, words) };
  }
}

/** What kind, and the image's kubeadm, control plane and kubelet, refuse in a file. It creates no cluster. */
export async function judgeFile(context: ImageContext, hearing: Hearing): Promise<Diagnostic[]> {
  const judge = new Judge(hearing);
  const inNode = withThrowAwayNode(context, hearing.image.bootable, async (shell) =>
    (await Promise.all([judge.ofKubeadm(shell), judge.ofKubelets(shell)])).flat(),
  ).catch((error: unknown): Diagnostic[] => {
    if (!(error instanceof HostError)) throw error;
    context.warn?.(
      `only the boot can judge the file, because the image's programs could not be asked: ${error.message}`,
    );
    return [];
  });
  const [ofKind, ofNode] = await Promise.allSettled([judge.ofKind(context), inNode]);
  if (ofKind.status === "rejected") throw ofKind.reason;
  if (ofNode.status === "rejected") throw ofNode.reason;
  // The others would only repeat what kind stops at.
  return ofKind.value.length > 0 ? ofKind.value : ofNode.value;
}
