import { intendedKind, isForLaterNodes, twinOf, type Scene } from "../checks/patches.js";
import { startsWith } from "../paths.js";
import type { Diagnostic } from "../diagnostic.js";
import { FLAGS_PATH, isRegistration, KUBELET, reads, type SimulatedNode } from "./nodes.js";
import type { Edit } from "./patches.js";
import type { Located } from "../read/located.js";
import { overlay } from "../plan/kubelet.js";
import { fieldSettings, type Setting } from "../plan/plan.js";

export interface Asked {
  /** What the node is meant to get. Of two for the same field, only the one that wins. */
  settings: Setting[];
  /** Those that are in a patch which kind matches and, but for a KubeletConfiguration, the node reads. */
  sound: Set<Setting>;
}

function settingsOf(edit: Edit, { version }: Scene): Setting[] {
  const kind = edit.isMatched ? edit.patch.kind : (intendedKind(edit, version) ?? "");
  if (kind === KUBELET) return fieldSettings(edit.content);
  if (!isRegistration(kind)) return [];
  return fieldSettings(edit.content)
    .filter(({ path, asked }) => path.length === 3 && startsWith(path, FLAGS_PATH) && asked !== null)
    .map((setting) => ({ ...setting, form: "flag", path: setting.path.slice(2) }));
}

/** Everything that the file asks of one node's kubelet, whether or not it will get there. */
export function askedOf(node: SimulatedNode, cluster: Located, scene: Scene, diagnostics: Diagnostic[]): Asked {
  const isSound = ({ isMatched, patch }: Edit): boolean =>
    isMatched && (patch.kind === KUBELET || reads(node, patch.kind));
  // A cluster-wide InitConfiguration or JoinConfiguration is for the nodes that read it, if there are any.
  const isForOthers = (edit: Edit, { kind } = edit.patch): boolean =>
    isRegistration(kind) &&
    !reads(node, kind) &&
    (scene.nodes.some((other) => reads(other, kind)) || isForLaterNodes(edit, scene));
  const fold = (edits: Edit[], warnings?: Diagnostic[]): Setting[] =>
    edits.reduce<Setting[]>((all, edit) => overlay(all, settingsOf(edit, scene), warnings), []);

  const gates = (cluster.at("featureGates")?.entries ?? []).map(([name, at]): Setting => ({
    form: "field",
    path: ["featureGates", name],
    asked: at.value,
    at,
  }));
  const labels = (node.at?.at("labels")?.entries ?? []).map(([name, at]): Setting => ({
    form: "label",
    path: [name],
    asked: at.textAt(),
    at,
  }));
  const shared = overlay(gates, fold(node.clusterEdits.filter(isSound), diagnostics), diagnostics);
  const sound = [...overlay(shared, fold(node.ownEdits.filter(isSound), diagnostics)), ...labels];
  const astray = fold(
    [...node.clusterEdits.filter((edit) => !isForOthers(edit)), ...node.ownEdits].filter(
      (edit) => !isSound(edit) && !twinOf(edit, node),
    ),
  );
  return { settings: overlay(astray, sound).sort((a, b) => a.at.line - b.at.line), sound: new Set(sound) };
}
