import { InputError } from "../../base/errors.js";
import { unreadable, type TextFile } from "../../parse/text-file.js";
import { defaultVersion, factsOf } from "../facts/facts.js";
import { editsBetween, listOf, nearest, show } from "../diagnostic.js";
import { Budget, MAX_NODES, pastLimit } from "./limits.js";
import type { Located } from "./located.js";
import { readEmbeddedYaml, readYaml } from "./yaml-values.js";

export interface UserFile {
  name: string;
  /** The kind config. Without one, there is at least one kubelet config. */
  cluster?: Located;
  kubeletConfigs: Located[];
  /** Whether the kubelet config is a copy of /configz, which may have no kind and apiVersion. */
  isConfigz: boolean;
  /** The documents that are neither. */
  others: Located[];
  /** What is left of the limits, for the patches. */
  budget: Budget;
}

const EXPECTED =
  "Give a kind config (kind: Cluster), a KubeletConfiguration, a copy of /configz or kubeadm's ConfigMap.";
const ONLY_IN_KIND = ["nodes", "networking", "kubeadmConfigPatches", "containerdConfigPatches"];

/** The documents inside a list, a ConfigMap or a copy of /configz; any other is its own content. */
function unwrap(document: Located, budget: Budget): Located[] {
  const kind = document.textAt("kind");
  const list = kind.endsWith("List") ? document.at("items") : document;
  if (list?.items.length) return list.items.flatMap((item) => unwrap(item, budget));
  if (document.at("kubeletconfig")?.isMap) return [document.at("kubeletconfig")!];
  const data = kind === "ConfigMap" ? (document.at("data")?.entries ?? []) : [];
  const held = data.filter(([key, text]) => key === "kubelet" || /kind"?: *"?KubeletConfiguration/.test(text.textAt()));
  return held.length > 0 ? held.flatMap(([, text]) => readEmbeddedYaml(text, budget)) : [document];
}

function hasKubeletFields(document: Located): boolean {
  const facts = factsOf("KubeletConfiguration", defaultVersion());
  const fields = facts.names().filter((name) => !name.includes(".") && name !== "kind" && name !== "apiVersion");
  const known = document.entries.filter(([key]) => fields.some((field) => editsBetween(key, field) <= key.length / 8));
  return known.length > 0 && known.length >= document.entries.length / 3;
}

/** KubeletConfiguration or a slip for it, but not one of the real kinds that resemble it. */
function isKubeletKind(kind: string, apiVersion: string): boolean {
  if (/openshift/.test(apiVersion)) return false;
  if (editsBetween(kind, "KubeletConfiguration") <= 3) return !/^kubeadm/i.test(kind);
  const isOfTheKubelet = /^kube?let/i.test(kind) || apiVersion.startsWith("kubelet.");
  return (
    isOfTheKubelet && nearest(kind, ["KubeletConfiguration", "CredentialProviderConfig"]) === "KubeletConfiguration"
  );
}

/** Goes by more than `kind`, so that a slip in the header is reported as that and not as a foreign file. */
function classify(document: Located): "cluster" | "kubelet" | "other" {
  const [kind, apiVersion] = [document.textAt("kind"), document.textAt("apiVersion")];
  if (/^kind\.(x-k8s|sigs\.k8s)\.io/.test(apiVersion) && !kind.endsWith("Configuration")) return "cluster";
  if (kind === "Cluster") return /^$|^kind|^v\d/.test(apiVersion) ? "cluster" : "other";
  if (kind) return isKubeletKind(kind, apiVersion) ? "kubelet" : "other";
  if (ONLY_IN_KIND.some((key) => document.at(key))) return "cluster";
  return apiVersion.startsWith("kubelet.") || hasKubeletFields(document) ? "kubelet" : "other";
}

/** Finds the config among the documents of a file. */
export function recogniseFile({ name, text }: TextFile): UserFile {
  const budget = new Budget(name);
  const outer = readYaml(text, budget);
  if (outer.length === 0) throw new InputError(`${name} is empty`, EXPECTED);
  const documents = outer.flatMap((document) => unwrap(document, budget));
  const ofForm = (form: string): Located[] => documents.filter((document) => classify(document) === form);
  const [[cluster, second], kubeletConfigs, others] = [ofForm("cluster"), ofForm("kubelet"), ofForm("other")];
  if (second) throw unreadable(name, second.line, "a second kind config", "Put each cluster in a file of its own.");
  const excess = cluster?.at("nodes", String(MAX_NODES));
  if (excess) throw pastLimit(name, excess.line, `more than ${MAX_NODES} nodes`);
  if (!cluster && kubeletConfigs.length === 0) {
    const kinds = [...new Set(others.map((other) => other.textAt("kind")).filter(Boolean))].slice(0, 5).map(show);
    const found = kinds.length > 0 ? `, only ${listOf(kinds)}` : "";
    throw unreadable(name, outer[0]!.line, `there is no kind or kubelet config here${found}`, EXPECTED);
  }
  const isConfigz = outer.some((document) => document.at("kubeletconfig"));
  return { name, cluster, kubeletConfigs, isConfigz, others, budget };
}
