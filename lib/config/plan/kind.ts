import type { PlainObject } from "../../base/objects.js";
import type { KubernetesVersion } from "../../model/version.js";
import { checkComponents } from "../checks/components.js";
import { checkContainerdPatches } from "../checks/containerd.js";
import { checkHostPorts, checkPodSubnet } from "../checks/network.js";
import { checkPatches, type Scene } from "../checks/patches.js";
import { checkTaints } from "../checks/taints.js";
import { difference, startsWith } from "../paths.js";
import { factsOf } from "../facts/facts.js";
import type { UserFile } from "../read/file-forms.js";
import { show, type Diagnostic } from "../diagnostic.js";
import { withKubeletPatch, withoutKubeletJsonPatches } from "../kind/edit.js";
import { checkKindFile, decodeKindFile } from "../kind/file.js";
import { FLAGS_PATH, KUBELET, reads, simulateKind, type SimulatedNode } from "../kind/nodes.js";
import { askedOf } from "../kind/settings.js";
import type { Located } from "../read/located.js";
import { judgeKubelet, planNode } from "./node.js";
import { fieldSettings, type ConfigPlan, type Setting } from "./plan.js";
import { withReachableNodes } from "../kind/reachable.js";

/** kind reads one document, so kubeadm's and the kubelet's own do nothing beside it. */
function checkStrayDocuments({ kubeletConfigs, others }: UserFile): Diagnostic[] {
  const strays = [
    ...kubeletConfigs,
    ...others.filter(
      (other) =>
        /^kube(adm|proxy)\./.test(other.textAt("apiVersion")) ||
        /^(Init|Join|Cluster)Configuration$/.test(other.textAt("kind")),
    ),
  ];
  return strays.map((at) => ({
    severity: "error",
    at,
    message: `kind reads only the Cluster document, and silently ignores this ${show(at.textAt("kind") || KUBELET)}`,
    fix: "Move it into kubeadmConfigPatches.",
  }));
}

/** Takes the first control plane's own kubelet settings out of the boot, so that no other node is born with them. */
function withoutLeak(config: PlainObject, { first }: Scene): PlainObject {
  const undo = difference(first.documents.get(KUBELET)!, first.shared);
  return withKubeletPatch(withoutKubeletJsonPatches(config), undo);
}

function clusterSettingsOf(cluster: Located, nodes: SimulatedNode[]): Setting[] {
  const edits = nodes.flatMap((node) =>
    [...node.clusterEdits, ...node.ownEdits].filter(
      ({ isMatched, patch }) => isMatched && patch.kind !== KUBELET && reads(node, patch.kind),
    ),
  );
  const ofKind = [cluster, ...nodes.flatMap(({ at }) => at ?? [])].flatMap(fieldSettings);
  const isHolder = ({ path: [key = ""] }: Setting): boolean => key === "nodes" || key.includes("ConfigPatches");
  return [
    ...[...new Set(edits.map(({ content }) => content))].flatMap(fieldSettings),
    ...ofKind.filter((one) => !isHolder(one)),
  ];
}

function unprovenPatches(cluster: Located, nodes: SimulatedNode[]): string[] {
  const isFlag = ({ path }: Setting): boolean => startsWith(path, FLAGS_PATH);
  const ofKubeadm = nodes
    .flatMap((node) => [...node.clusterEdits, ...node.ownEdits])
    .filter(({ isMatched, patch }) => isMatched && patch.kind !== KUBELET)
    .filter(({ content }) => !fieldSettings(content).every(isFlag))
    .map(({ patch }) => `the ${patch.kind} patch at line ${patch.header.line}`);
  const ofContainerd = ["containerdConfigPatches", "containerdConfigPatchesJSON6902"]
    .flatMap((key) => cluster.at(key)?.items ?? [])
    .map(({ line }) => `the containerd patch at line ${line}`);
  const ofApiServer = cluster.at("runtimeConfig")?.entries.length ? ["runtimeConfig"] : [];
  return [...new Set([...ofKubeadm, ...ofContainerd, ...ofApiServer])];
}

/** Works out what each kubelet of a kind config is asked for and what it will get. */
export function planKind(file: UserFile, cluster: Located, version: KubernetesVersion, isApplied: boolean): ConfigPlan {
  const elsewhere = (key: string): string | undefined => {
    if (key === "kubeletExtraArgs")
      return "Move it into an InitConfiguration or JoinConfiguration patch, under nodeRegistration.";
    const isField = factsOf(KUBELET, version).about(key).some(Boolean);
    return isField ? `Move it into a ${KUBELET} patch in kubeadmConfigPatches.` : undefined;
  };
  const diagnostics = [
    ...checkKindFile(cluster, elsewhere),
    ...checkContainerdPatches(cluster),
    ...checkHostPorts(cluster),
    ...checkStrayDocuments(file),
  ];
  const nodes = simulateKind(cluster, version, file.budget, diagnostics);
  const first = nodes.find(({ isFirst }) => isFirst) ?? nodes[0]!;
  const scene = { nodes, first, version };
  diagnostics.push(
    ...checkPatches(scene, isApplied),
    ...checkComponents(scene),
    ...checkPodSubnet(cluster, scene),
    ...nodes.flatMap(checkTaints),
  );

  const asked = new Map(nodes.map((node) => [node, askedOf(node, cluster, scene, diagnostics)]));
  const ofFirst = asked.get(first)!;
  const bootsWithout = nodes.every((node) =>
    judgeKubelet(node, first.shared, [...ofFirst.sound, ...asked.get(node)!.sound], version).every(
      ({ severity }) => severity !== "fatal",
    ),
  );
  const isHeldBack =
    isApplied && bootsWithout && nodes.length > 1 && first.ownEdits.some(({ patch }) => patch.kind === KUBELET);
  const given = isHeldBack ? first.shared : first.documents.get(KUBELET)!;
  const isBootable = diagnostics.every(({ severity }) => severity !== "fatal");
  const config = isBootable ? withReachableNodes(decodeKindFile(cluster), nodes) : {};
  return {
    form: "kind",
    version,
    nodes: nodes.map((node) =>
      planNode({ node, scene, given, asked: asked.get(node)!, ofFirst, isApplied }, diagnostics),
    ),
    diagnostics,
    given,
    clusterSettings: clusterSettingsOf(cluster, nodes),
    unproven: unprovenPatches(cluster, nodes),
    start: cluster.start(),
    cluster: isHeldBack && isBootable ? withoutLeak(config, scene) : config,
  };
}
