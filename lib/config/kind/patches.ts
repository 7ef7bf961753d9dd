import jsonPatch, { type Operation } from "fast-json-patch";
import { isPlainObject, type PlainObject } from "../../base/objects.js";
import { difference, nested, valueAt } from "../paths.js";
import { mergeAsKind, takesArgLists, withArgMaps, withLocatedArgMaps } from "./extra-args.js";
import { show, type Diagnostic } from "../diagnostic.js";
import type { Budget } from "../read/limits.js";
import { Located } from "../read/located.js";
import { readEmbeddedYaml } from "../read/yaml-values.js";

// Mirrors kind's pkg/internal/patch.

/** One document of a merge patch, or one JSON 6902 patch. */
export interface Patch {
  kind: string;
  apiVersion: string;
  /** Where its kind and apiVersion are written. */
  header: Located;
  /** What a merge patch asks for, with its flags by name. Set once, so that all nodes share its places. */
  content?: Located;
  /** Absent for a merge patch, which is its own header. */
  operations?: Located[];
}

/** What a patch asks of one node's document, in the form of a merge patch. */
export interface Edit {
  patch: Patch;
  content: Located;
  isMatched: boolean;
}

const OPERATIONS = ["add", "remove", "replace", "move", "copy", "test"];

function readMergePatches(holder: Located, budget: Budget, diagnostics: Diagnostic[]): Patch[] {
  return readEmbeddedYaml(holder, budget).flatMap((header) => {
    if (header.isMap) return [{ kind: header.textAt("kind"), apiVersion: header.textAt("apiVersion"), header }];
    const fix = header.at("0", "op")
      ? "Move it to kubeadmConfigPatchesJSON6902."
      : "Write the patch itself, with its kind.";
    diagnostics.push({ severity: "fatal", at: header, message: "kind refuses a patch that is not a mapping", fix });
    return [];
  });
}

function readJsonPatch(header: Located, budget: Budget, diagnostics: Diagnostic[]): Patch[] {
  const [list] = header.at("patch") ? readEmbeddedYaml(header.at("patch")!, budget) : [];
  if (list && !Array.isArray(list.value)) {
    const fix = "Write a list of operations, each with op and path. A merge patch belongs in kubeadmConfigPatches.";
    diagnostics.push({
      severity: "fatal",
      at: list,
      message: "kind refuses a JSON 6902 patch that is not a list",
      fix,
    });
    return [];
  }
  const [group, version] = [header.textAt("group"), header.textAt("version")];
  const apiVersion = group ? `${group}/${version}` : version;
  return [{ kind: header.textAt("kind"), apiVersion, header, operations: list?.items ?? [] }];
}

/** The patches of the cluster or of a node, in the order in which kind applies them. */
export function readPatches(owner: Located | undefined, budget: Budget, diagnostics: Diagnostic[]): Patch[] {
  const itemsOf = (key: string): Located[] => owner?.at(key)?.items ?? [];
  return [
    ...itemsOf("kubeadmConfigPatches").flatMap((holder) => readMergePatches(holder, budget, diagnostics)),
    ...itemsOf("kubeadmConfigPatchesJSON6902").flatMap((header) => readJsonPatch(header, budget, diagnostics)),
  ];
}

/** The operation's effect, or undefined where kind fails on it. */
function operate(document: PlainObject, operation: Located): PlainObject | undefined {
  if (!OPERATIONS.includes(operation.textAt("op"))) return undefined;
  try {
    const result = jsonPatch.applyOperation(document, structuredClone(operation.value) as Operation, true, false);
    return isPlainObject(result.newDocument) ? result.newDocument : undefined;
  } catch {
    return undefined;
  }
}

/** An operation that writes what is there already changes nothing, but still asks for that value. */
function asMergePatch(before: PlainObject, after: PlainObject, operation: Located): PlainObject {
  const changes = difference(withArgMaps(before), withArgMaps(after));
  const path = operation.textAt("path").split("/").slice(1).map(jsonPatch.unescapePathComponent);
  const isRestated = Object.keys(changes).length === 0 && operation.textAt("op") !== "test" && path.length > 0;
  return isRestated && valueAt(after, path) !== undefined ? nested(path, valueAt(after, path)) : changes;
}

function failure(patch: Patch, operation: Located): Diagnostic {
  const [op, path] = [operation.textAt("op"), operation.textAt("path")];
  const fix = OPERATIONS.includes(op)
    ? "The path's parent must exist in kind's document; for replace and remove, the path too. A merge patch needs neither."
    : `Use one of the operations ${OPERATIONS.join(", ")}.`;
  const message = `kind fails on "op: ${show(op)}" at ${show(path)} of its ${patch.kind}`;
  return { severity: "fatal", at: operation, message, fix };
}

/** Applies a patch to a node's documents, and says what it asked for even if it matched none. */
export function applyPatch(
  documents: Map<string, PlainObject>,
  patch: Patch,
  budget: Budget,
  diagnostics: Diagnostic[],
): Edit[] {
  budget.spendOnChecks(patch.header);
  let document = documents.get(patch.kind) ?? {};
  const isMatched = documents.has(patch.kind) && ["", document.apiVersion].includes(patch.apiVersion);
  const contents: Located[] = [];
  if (!patch.operations) {
    const hasLists = takesArgLists(patch.apiVersion || document.apiVersion) || !isMatched;
    contents.push((patch.content ??= hasLists ? withLocatedArgMaps(patch.header) : patch.header));
    document = mergeAsKind(document, patch.header.value as PlainObject);
  }
  for (const operation of patch.operations ?? []) {
    const after = operate(document, operation);
    if (after) contents.push(Located.derived(asMergePatch(document, after, operation), operation.line));
    else if (isMatched) diagnostics.push(failure(patch, operation));
    else contents.push(operation.start());
    document = after ?? document;
    // A copy of a part into itself doubles it, so it is the effect that counts.
    budget.spendOnChecks(after ? contents.at(-1)! : operation);
  }
  if (isMatched) documents.set(patch.kind, document);
  return contents.map((content) => ({ patch, content, isMatched }));
}
