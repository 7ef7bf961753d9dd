import { page, table } from "../pages/markdown.js";
import { idOf, type Excuses, type Surface } from "./fields.js";
import { catcherOf, titlesWith, type Fate, type Trial, type Trials } from "./ledger.js";

const HEADINGS: Record<Surface, string> = {
  pod: "Fields of a pod",
  kubelet: "Settings of the kubelet",
  cri: "Fields of the requests to the runtime",
};

const REFUSALS: Record<Surface, string> = {
  pod: "The API server refuses a pod without it.",
  kubelet: "The kubelet does not start without it, beside the settings that need it.",
  cri: "The kubelet does not start without it.",
};

export interface Standing {
  kind: "caught" | "survived" | "cannot act";
  words: string;
}

export function standingOf(surface: Surface, fate: Fate, excuse?: string): Standing {
  const count = (outcome: Trial["outcome"]): number => titlesWith(fate, outcome).length;
  const caughtBy = catcherOf(fate);
  if (caughtBy) return { kind: "caught", words: caughtBy };
  if (excuse) return { kind: "cannot act", words: excuse };
  if (fate.users === 0) return { kind: "survived", words: "No spec that passed uses it." };
  if (count("refused") > 0 && count("refused") === Object.keys(fate.trials).length)
    return { kind: "cannot act", words: REFUSALS[surface] };
  const rest = [
    count("unanswered") > 0 ? `, ${count("unanswered")} gave no answer` : "",
    count("waiting") > 0 ? `, ${count("waiting")} had yet to be tried` : "",
  ].join("");
  return { kind: "survived", words: `Specs that use it: ${fate.users}. Without it, ${count("passed")} passed${rest}.` };
}

function scoreOf(standings: Standing[]): string {
  const acting = standings.filter(({ kind }) => kind !== "cannot act").length;
  const caught = standings.filter(({ kind }) => kind === "caught").length;
  return `Specs catch ${caught} of the ${acting} fields that can act (${Math.floor((100 * caught) / (acting || 1))}%).`;
}

function rowsOf({ fields }: Trials, excuses: Excuses, surface: Surface): (Standing & { name: string })[] {
  const prefix = idOf({ surface, name: "" });
  return Object.entries(fields)
    .filter(([id]) => id.startsWith(prefix))
    .map(([id, fate]) => ({ name: id.slice(prefix.length), fate }))
    .map(({ name, fate }) => ({ name, ...standingOf(surface, fate, excuses[surface].get(name)) }));
}

const SURFACES = Object.keys(HEADINGS) as Surface[];

export function wholeScoreOf(trials: Trials, excuses: Excuses): string {
  return scoreOf(SURFACES.flatMap((surface) => rowsOf(trials, excuses, surface)));
}

export function mutantsPage(trials: Trials, excuses: Excuses): string {
  const sections = SURFACES.flatMap((surface) => {
    const rows = rowsOf(trials, excuses, surface);
    const cells = rows.map(({ name, kind, words }) => [`\`${name}\``, kind, words]);
    if (rows.length === 0) return [];
    return [`## ${HEADINGS[surface]}`, scoreOf(rows), table(["Field", "Mutant", "By which spec, or why"], cells)];
  });
  const method = `A mutant is a real kubelet from which one field is withheld. This page is generated from the trials of \`npm run mutants\` on Kubernetes ${trials.kubernetes}, and [Testing](testing.md#mutants) gives the method.`;
  return page("# Mutants", method, wholeScoreOf(trials, excuses), ...sections);
}
