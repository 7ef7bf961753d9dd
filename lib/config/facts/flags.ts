import { isIP } from "node:net";
import { mergePatch, type PlainObject } from "../../base/objects.js";
import type { KubernetesVersion } from "../../model/version.js";
import { tryParse } from "../../parse/error.js";
import { parseQuantity } from "../../parse/quantity.js";
import { nested } from "../paths.js";
import { factsOf } from "./facts.js";

const LABEL_WORD = /^[a-z0-9](?:[\w.-]{0,61}[a-z0-9])?$/i;
const TRUE = /^(1|t|T|true|TRUE|True)$/;
const FALSE = /^(0|f|F|false|FALSE|False)$/;

/** The kubelet reads _ as - in a flag's name. */
export function normalFlag(name: string): string {
  return name.replaceAll("_", "-");
}

/** The type of a flag, and the KubeletConfiguration field that it overrides. */
export function aboutFlag(name: string, version: KubernetesVersion): { type?: string; field?: string[] } {
  const [type, field] = factsOf("flags", version).about(normalFlag(name)).find(Boolean)?.split(" ") ?? [];
  return { type, field: field?.split(".") };
}

/** A flag's text as a value of the type; the text itself where it is not one. */
export function typedValue(text: string, type = "string"): unknown {
  if (type === "bool") return TRUE.test(text) || (FALSE.test(text) ? false : text);
  return /^(u?int|float)/.test(type) && text.trim() !== "" && Number.isFinite(Number(text)) ? Number(text) : text;
}

/** The kubelet reads an IPv4 address with leading zeros too. */
export function isAddress(text: string): boolean {
  return isIP(text.replace(/(?<=^|\.)0+(?=\d)/g, "")) !== 0;
}

export function isLabel(key: string, value: string): boolean {
  return LABEL_WORD.test(key.replace(/^[^/]+\//, "")) && (value === "" || LABEL_WORD.test(value));
}

/** Reads a=1,b=2, and the eviction flags' a<1,b<2. */
export function pairsOf(text: string): [string, string][] {
  const parts = text.split(",").filter((part) => part.trim() !== "");
  return parts.map((part) => {
    const [key = "", ...value] = part.split(/[=<]/);
    return [key.trim(), value.join("=").trim()];
  });
}

function taintOf(text: string): PlainObject {
  const [pair = "", effect = ""] = text.split(":");
  const [key, value] = pair.split("=");
  return { key, ...(value && { value }), effect };
}

export function taintsOf(text: string): PlainObject[] {
  return text.split(",").filter(Boolean).map(taintOf);
}

/** Reads 0:memory=1Gi,hugepages-2Mi=4Mi;1:memory=2Gi. Undefined where the kubelet refuses it. */
export function reservedMemoryOf(text: string): PlainObject[] | undefined {
  const nodes = (text === "" ? [] : text.split(";")).map((part) => /^\+?(\d+):([^:]+)$/.exec(part));
  const isLimit = (pair: string): boolean => {
    const [, quantity] = /^(?:memory|hugepages-[^=]+)=([^=]+)$/.exec(pair) ?? [];
    return quantity !== undefined && tryParse(() => parseQuantity(quantity)) !== undefined;
  };
  if (!nodes.every((node) => node?.[2]?.split(",").every(isLimit))) return undefined;
  return nodes.map((node) => ({ numaNode: Number(node![1]), limits: Object.fromEntries(pairsOf(node![2]!)) }));
}

/** The value that a flag gives its field. Undefined for the few that have a syntax of their own. */
export function fieldValueOf(field: string[], text: string, version: KubernetesVersion): unknown {
  const typeOf = (...suffix: string[]): string | undefined =>
    factsOf("KubeletConfiguration", version)
      .about([...field, ...suffix].join("."))
      .find(Boolean);
  const items = text.split(",").filter(Boolean);
  if (field[0] === "registerWithTaints") return taintsOf(text);
  if (field[0] === "reservedMemory") return reservedMemoryOf(text);
  if (typeOf() === "list") return typeOf("[]") === "string" ? items : undefined;
  if (typeOf() !== "map") return typedValue(text, typeOf());
  if (typeOf("*") === "list") return undefined;
  return Object.fromEntries(pairsOf(text).map(([key, value]) => [key, typedValue(value, typeOf("*"))]));
}

/** The config that a kubelet runs with. A flag replaces its whole field, except that feature gates add up. */
export function withFlags(config: PlainObject, flags: Map<string, string>, version: KubernetesVersion): PlainObject {
  return [...flags].reduce((result, [name, text]) => {
    const { field } = aboutFlag(name, version);
    if (!field) return result;
    const cleared = field[0] === "featureGates" ? result : mergePatch(result, nested(field, null));
    return mergePatch(cleared, nested(field, fieldValueOf(field, text, version) ?? text));
  }, config);
}
