import { isZero } from "../../parse/config-meaning.js";
import { parseDuration } from "../../parse/duration.js";
import { tryParse } from "../../parse/error.js";
import { parseQuantity } from "../../parse/quantity.js";
import { checkName } from "./name.js";
import type { Facts } from "../facts/facts.js";
import { nearest, show, showPath, type Diagnostic } from "../diagnostic.js";
import type { Located } from "../read/located.js";

export interface ShapeRules {
  facts: Facts;
  /** kind refuses a field that it does not know; kubeadm and the kubelet ignore it. */
  unknownField: "fatal" | "error";
  /** Advice for an unknown field that belongs somewhere else altogether. */
  elsewhere?: (key: string) => string | undefined;
}

const whole = (from: number, below: number) => (value: unknown) =>
  typeof value === "number" && Number.isInteger(value) && value >= from && value < below;
const parses = (parse: (text: string) => number) => (value: unknown) =>
  typeof value === "string" && tryParse(() => parse(value)) !== undefined;
const isMapping = (value: unknown): boolean => typeof value === "object" && !Array.isArray(value);

const TYPES: Record<string, [description: string, accepts: (value: unknown) => boolean]> = {
  bool: ["true or false", (value) => typeof value === "boolean"],
  string: ["a string", (value) => typeof value === "string"],
  // kind reads any scalar into a string.
  text: ["a string", (value) => typeof value !== "object"],
  int32: ["a whole number of 32 bits", whole(-(2 ** 31), 2 ** 31)],
  int64: ["a whole number", whole(-(2 ** 63), 2 ** 63 + 2048)],
  uint32: ["a whole number that is not negative", whole(0, 2 ** 32)],
  uint64: ["a whole number that is not negative", whole(0, 2 ** 64)],
  float: ["a number", (value) => typeof value === "number"],
  duration: ["a duration such as 30s or 1h30m", parses(parseDuration)],
  quantity: ["a quantity such as 512Mi", (value) => typeof value === "number" || parses(parseQuantity)(value)],
  list: ["a list", Array.isArray],
  map: ["a mapping", isMapping],
  object: ["a mapping", isMapping],
};

/** What a value should have been, or undefined when one of the types accepts it. */
export function typeMismatch(types: string[], value: unknown): string | undefined {
  return types.some((type) => TYPES[type]![1](value)) ? undefined : TYPES[types[0]!]![0];
}

function typeFix(type: string, at: Located, path: string[]): string {
  const { value } = at;
  if (/^kubeadmConfigPatches$|^patch$/.test(path.findLast((key) => !/^\d+$/.test(key)) ?? "") && type === "text") {
    return 'A patch is a string: put "|" before it, and its lines below.';
  }
  if (type === "map" && at.items[0]?.at("name")) {
    return "A list of name and value is kubeadm's v1beta4, which kind writes only from 1.36 on. Write NAME: VALUE entries.";
  }
  if (typeof value === "object") return `Write ${TYPES[type]![0]}, and check the indentation.`;
  if (type === "string") return `Put it in quotes: ${JSON.stringify(at.spelling?.text ?? show(value))}.`;
  if (type === "list") return `Write it as a list: [${show(value)}].`;
  if (type === "duration" && /^\d+$/.test(show(value))) return `Add a unit, such as ${show(value)}s.`;
  if (typeof value === "string" && /^(true|false|-?[\d.]+)$/.test(value)) return "Remove the quotes.";
  return `Write ${TYPES[type]![0]}.`;
}

function suggestField({ facts, elsewhere }: ShapeRules, parent: string, key: string): { meant?: string; fix?: string } {
  const inside = facts.names().filter((name) => name.startsWith(parent));
  const siblings = inside.map((name) => name.slice(parent.length)).filter((name) => !name.includes("."));
  const home = facts.names().find((name) => name === key || name.endsWith(`.${key}`));
  const fix = home ? `Move it: its place is ${home.replaceAll(".[]", "[]")}.` : elsewhere?.(key);
  return fix ? { meant: home && key, fix } : { meant: nearest(key, siblings) };
}

function checkField(rules: ShapeRules, at: Located, parent: string, path: string[]): Diagnostic[] {
  const key = path.at(-1)!;
  // A key with a dot must not pass for the nested field that it spells.
  const name = parent + (key.includes(".") ? `"${key}"` : key);
  const suggest = (): ReturnType<typeof suggestField> => suggestField(rules, parent, key);
  const query = { name, noun: "field", label: showPath(path), at, severity: rules.unknownField, suggest };
  // A node's own config.yaml lists every field of its version, and the empty ones ask for nothing.
  const isHarmless =
    rules.facts.span(name) !== undefined && at.leaves().every(([, leaf]) => isEmpty(leaf)) && isEmpty(at);
  const diagnostics = checkName(rules.facts, query).map((diagnostic): Diagnostic => {
    return isHarmless && diagnostic.severity === "error" ? { ...diagnostic, severity: "warning" } : diagnostic;
  });
  return [...diagnostics, ...checkValue(rules, at, name, path)];
}

function isEmpty({ value, isMap }: Located): boolean {
  return isMap || (value !== false && (value === "0" || value === "0s" || isZero("", value)));
}

function checkValue(rules: ShapeRules, at: Located, name: string, path: string[]): Diagnostic[] {
  const types = rules.facts.about(name).flatMap((type) => type?.split("|") ?? []);
  const [type] = types;
  if (type === undefined || at.value === null) return [];
  const expected = typeMismatch(types, at.value);
  if (expected) {
    const message = `${showPath(path)} must be ${expected}, not ${JSON.stringify(at.value).slice(0, 80)}`;
    return [{ severity: "fatal", at, message, fix: typeFix(type, at, path) }];
  }
  return [...at.children].flatMap(([key, child]) =>
    type === "object"
      ? checkField(rules, child, `${name}.`, [...path, key])
      : checkValue(rules, child, `${name}.${type === "map" ? "*" : "[]"}`, [...path, key]),
  );
}

/** Finds the unknown fields and the values of the wrong type in a document. */
export function checkShape(document: Located, rules: ShapeRules): Diagnostic[] {
  return document.entries.flatMap(([key, child]) => checkField(rules, child, "", [key]));
}
