import { escapeRegExp } from "./text.js";

const HIDDEN = "[redacted]";

const SHAPES: [RegExp, string][] = [
  [/-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]*?(-----END [A-Z ]*PRIVATE KEY-----|$)/g, "[redacted key]"],
  // "-----BEGIN" in base64, as kubeconfigs hold keys.
  [/LS0tLS1CRUdJTi[A-Za-z0-9+/=]+/g, "[redacted key]"],
  [/\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+/g, "[redacted token]"],
  // A kubeadm bootstrap token.
  [/(?<![\w.-])[a-z0-9]{6}\.[a-z0-9]{16}(?![\w-]|\.\w)/g, "[redacted token]"],
  [/\b(Bearer|Authorization: Basic) [\w.~+/=-]{8,}/g, `$1 ${HIDDEN}`],
  [/\b((?:token|password|certificateKey)\\?"?\s*[:=] ?\\?"?)[^\s"\\,{[]{6,}/gi, `$1${HIDDEN}`],
  // A container's variables, in the two ways in which kubelets print a container that did not start.
  [/(\{Name:[^\s,]+[, ]Value:).+?([, ]ValueFrom:)/g, `$1${HIDDEN}$2`],
  [/(\bEnv:\[)\{(?!Name:).*?\}(\] Resources:)/g, `$1${HIDDEN}$2`],
  [/(--manifest-url-header=)("[^"\n]*"|\S+)/g, `$1${HIDDEN}`],
];

/** A container's variables in JSON, perhaps quoted in a log line, or as Node prints an object. */
const ENV_LIST = /\benv\\*"?: ?\[[^\]]*/g;
const ENV_VALUE = /(\bvalue\\*"?: ?(\\*["'])).*?(?<!\\)\2/g;

/** This much of a value's start gives it away, so one that a message has cut short is found too. */
const TELLING_START = 12;
/** A shorter value counts only as a word of its own. */
const DISTINCT_LENGTH = 6;
const SHORTEST = 3;
/** Secrets hold settings too, as a bootstrap token's does. These words hide nothing, and every JSON file needs them. */
const SWITCH = /^\s*(true|false|null)\s*$/;

const known: Set<string> = new Set();
let listener: ((value: string) => void) | undefined;

/** From now on `redact` removes this value: whole or line by line, as it is, escaped or in base64. */
export function rememberSecret(value: string): void {
  const lines = value.split("\n").filter((line) => line.trim().length >= DISTINCT_LENGTH);
  const plain = [value, ...lines].map((text) => text.trim()).filter((text) => text.length >= SHORTEST);
  if (plain.length === 0 || SWITCH.test(value)) return;
  const encoded = [value, `${value}\n`].map((text) => Buffer.from(text).toString("base64"));
  const { size } = known;
  for (const form of [...plain, ...plain.map((text) => JSON.stringify(text).slice(1, -1)), ...encoded]) known.add(form);
  if (known.size > size) listener?.(value);
}

/** Tells the listener each new value, for another process to remember. */
export function onNewSecret(tell: (value: string) => void): void {
  listener = tell;
}

/** Marks the characters of the text that belong to the secret. */
function mark(text: string, secret: string, marks: Uint8Array): void {
  const start = escapeRegExp(secret.slice(0, TELLING_START));
  const pattern = secret.length < DISTINCT_LENGTH ? `(?<![A-Za-z0-9])${start}(?![A-Za-z0-9])` : start;
  for (const { index } of text.matchAll(new RegExp(pattern, "g"))) {
    for (let at = 0; at < secret.length && text[index + at] === secret[at]; at++) marks[index + at] = 1;
  }
}

function withoutKnown(text: string): string {
  const marks = new Uint8Array(text.length + 1);
  for (const secret of known) mark(text, secret, marks);
  let result = "";
  let end = 0;
  for (let start = marks.indexOf(1); start >= 0; start = marks.indexOf(1, end)) {
    result += text.slice(end, start) + HIDDEN;
    end = marks.indexOf(0, start);
  }
  return result + text.slice(end);
}

/** Removes keys, tokens, pods' variables and remembered values from text that goes into a report. */
export function redact(text: string): string {
  const withoutEnv = text.replace(ENV_LIST, (list) => list.replace(ENV_VALUE, `$1${HIDDEN}$2`));
  return withoutKnown(
    SHAPES.reduce((result, [pattern, replacement]) => result.replace(pattern, replacement), withoutEnv),
  );
}
