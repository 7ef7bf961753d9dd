import { page, table } from "../pages/markdown.js";
import type { Field, Surface } from "./fields.js";
import type { Fate } from "./hunt.js";

const HEADINGS: Record<Surface, string> = {
  pod: "Fields of a pod",
  kubelet: "Settings of the kubelet",
  cri: "Fields of the requests to the runtime",
};

interface Standing {
  kind: "caught" | "survived" | "cannot act";
  words: string;
}

export function standingOf({ excuse }: Field, { caughtBy, users, passed, refused, unanswered }: Fate): Standing {
  if (caughtBy) return { kind: "caught", words: caughtBy };
  if (excuse) return { kind: "cannot act", words: excuse };
  if (users === 0) return { kind: "survived", words: "No spec that passed uses it." };
  if (refused > 0 && passed + unanswered === 0)
    return { kind: "cannot act", words: "The API server refuses a pod without it." };
  const rest = unanswered > 0 ? `, and ${unanswered} gave no answer` : "";
  return { kind: "survived", words: `Of ${users} specs that use it, ${passed} passed without it${rest}.` };
}

export function scoreOf(fates: [Field, Fate][]): string {
  const kinds = fates.map(([field, fate]) => standingOf(field, fate).kind).filter((kind) => kind !== "cannot act");
  const caught = kinds.filter((kind) => kind === "caught").length;
  return `Specs catch ${caught} of the ${kinds.length} fields that can act (${Math.floor((100 * caught) / (kinds.length || 1))}%).`;
}

export function tableOf(fates: [Field, Fate][], method: string): string {
  const sections = Object.entries(HEADINGS).flatMap(([surface, heading]) => {
    const own = fates.filter(([field]) => field.surface === surface);
    const rows = own.map(([field, fate]) => {
      const { kind, words } = standingOf(field, fate);
      return [`\`${field.name}\``, kind, words];
    });
    return own.length === 0
      ? []
      : [`## ${heading}`, scoreOf(own), table(["Field", "Mutant", "By which spec, or why"], rows)];
  });
  return page("# Mutants", `${method} ${scoreOf(fates)}`, ...sections);
}
