// Reads the chosen context of a kubeconfig alone, so that a broken entry of another cluster does no harm.
import { InputError } from "../base/errors.js";
import { isPlainObject, type PlainObject } from "../base/objects.js";
import { readTextFile, type TextFile } from "../parse/text-file.js";
import { lineOfPath, parseYamlFile } from "../parse/yaml-file.js";

/** A kubeconfig holds the certificates of every cluster that its owner has used. */
const MOST_MIB = 16;
export const MEND = "Mend the file, or choose another context.";

/** The context to use. No other kubeconfig is ever read. */
export interface KubeconfigChoice {
  file: string;
  /** By default the file's current one. */
  context?: string;
}

export interface ChosenContext {
  name: string;
  /** Those of its entries. */
  names: { cluster: string; user?: string };
  cluster: PlainObject;
  user: PlainObject;
}

/** YAML reads a name or a token such as 2024 as a number. An empty value is none. */
export function textOf(value: unknown): string | undefined {
  return ["string", "number", "boolean"].includes(typeof value) ? String(value) || undefined : undefined;
}

export function listOf(value: unknown): unknown[] {
  return [value ?? []].flat();
}

function entryOf(
  source: TextFile,
  document: PlainObject,
  kind: "cluster" | "context" | "user",
  name: string | undefined,
): PlainObject | undefined {
  const entries = listOf(document[`${kind}s`]);
  const places = [...entries.entries()].flatMap(([index, each]) =>
    name !== undefined && isPlainObject(each) && textOf(each.name) === name ? index : [],
  );
  if (places.length > 1) {
    const lines = places.slice(0, 2).map((index) => lineOfPath(source, [`${kind}s`, index]));
    throw new InputError(
      `${source.name} has more than one ${kind} named ${JSON.stringify(name)}, on lines ${lines.join(" and ")}`,
      "Remove one of them, or rename it.",
    );
  }
  const entry = entries[places[0] ?? -1] as PlainObject | undefined;
  return entry && (isPlainObject(entry[kind]) ? entry[kind] : {});
}

export async function readContext({ file, context: asked }: KubeconfigChoice): Promise<ChosenContext> {
  const source = await readTextFile(file, { mostMiB: MOST_MIB });
  // Tools that write several documents end each with a line of dashes.
  const document = parseYamlFile({ ...source, text: source.text.replace(/\n---\s*$/, "\n") });
  if (!isPlainObject(document) || !Array.isArray(document.contexts) || document.contexts.length === 0)
    throw new InputError(`${file} is no kubeconfig: it has no contexts`, "Give the file that you give to kubectl.");
  const name = asked ?? textOf(document["current-context"]);
  const context = entryOf(source, document, "context", name);
  if (name === undefined || !context) {
    const names = document.contexts.filter(isPlainObject).map((each) => textOf(each.name));
    const cause = name ? `has no context ${JSON.stringify(name)}` : "has no current context";
    throw new InputError(`${file} ${cause}`, `Give --context with one of ${names.slice(0, 20).join(", ")}.`);
  }
  const cluster = entryOf(source, document, "cluster", textOf(context.cluster));
  const user = textOf(context.user) ? entryOf(source, document, "user", textOf(context.user)) : {};
  if (!cluster || !user)
    throw new InputError(
      `the context ${name} of ${file} names a ${user ? "cluster" : "user"} that the file does not have`,
      MEND,
    );
  return { name, names: { cluster: textOf(context.cluster)!, user: textOf(context.user) }, cluster, user };
}
