import { canonicalJson } from "../base/text.js";
import type { Finding } from "../model/qualification.js";
import type { Surface } from "../model/results.js";
import { type Family, zip } from "../model/surface.js";
import { isUnasked } from "./stable.js";

function compareFamily(path: string, was: Family | undefined, is: Family | undefined): Finding[] {
  const name = `metric ${path}`;
  if (!was) return [{ kind: "addition", name, detail: `new ${is?.type}` }];
  const kind = was.deprecated ? "retired" : "loss";
  if (!is) return [{ kind, name, detail: `the ${was.type} vanished` }];
  const findings: Finding[] = [];
  if (was.type !== is.type) findings.push({ kind, name, detail: `changed type from ${was.type} to ${is.type}` });
  if (is.deprecated && !was.deprecated)
    findings.push({ kind: "deprecation", name, detail: "is now marked deprecated" });
  for (const label of was.labels.filter((label) => !is.labels.includes(label))) {
    findings.push({ kind, name: `label ${path} ${label}`, detail: "the label vanished" });
  }
  for (const label of is.labels.filter((label) => !was.labels.includes(label))) {
    findings.push({ kind: "addition", name: `label ${path} ${label}`, detail: "new label" });
  }
  return findings;
}

function compareSummaries(before: Surface["summary"], after: Surface["summary"]): Finding[] {
  const changed = zip(before, after).filter(([, was, is]) => was !== is);
  // An object that came or went is one change, not one for each of its fields.
  const isInside = (path: string, parent: string): boolean =>
    path.startsWith(`${parent}.`) || path.startsWith(`${parent}[`);
  return changed
    .filter(([path]) => !changed.some(([parent]) => isInside(path, parent)))
    .map(([path, was, is]): Finding => {
      const name = `field ${path}`;
      if (!was) return { kind: "addition", name, detail: `new ${is} in the Summary API` };
      return { kind: "loss", name, detail: is ? `changed type from ${was} to ${is}` : "vanished from the Summary API" };
    });
}

/** /configz leaves out a field whose value is zero, so one that disappears is a changed default and no loss. */
function compareConfigs(before: Surface["config"], after: Surface["config"]): Finding[] {
  const show = (value: unknown): string => (value === undefined ? "unset" : canonicalJson(value));
  return zip(before, after)
    .filter(([, was, is]) => show(was) !== show(is))
    .map(([path, was, is]) => ({ kind: "default", name: `config ${path}`, detail: `${show(was)} → ${show(is)}` }));
}

export function compareSurfaces(before: Surface, after: Surface): Finding[] {
  return [
    ...zip(before.metrics, after.metrics).flatMap(([endpoint, earlier, later]) =>
      zip(earlier, later)
        .filter(([family, was, is]) => (was ?? !isUnasked(family, before)) && (is ?? !isUnasked(family, after)))
        .flatMap(([family, was, is]) => compareFamily(`${endpoint} ${family}`, was, is)),
    ),
    ...compareSummaries(before.summary, after.summary),
    ...compareConfigs(before.config, after.config),
  ];
}
