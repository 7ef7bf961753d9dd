import {
  type Difference,
  type Finding,
  type FindingKind,
  findingKindSchema,
  type Qualification,
} from "../../model/qualification.js";
import { plural } from "./text.js";
import { describeUpgrade } from "./upgrade.js";

const TITLES: Record<FindingKind, string> = {
  regression: "New failures",
  loss: "Vanished or changed type, without deprecation",
  costlier: "Costs more",
  doubt: "Reasons for doubt",
  fix: "Fixed",
  cheaper: "Costs less",
  failing: "Failing, but not a regression",
  unstable: "Unstable specs",
  retired: "Removed or changed after deprecation",
  deprecation: "Newly deprecated",
  default: "Changed defaults",
  addition: "Added",
  remark: "Remarks",
};

export const DIFFERENCES_TITLE = "How the sides differ";
export const NO_DIFFERENCE = "The two sides are alike in all that was recorded of them.";
export const DIFFERENCES_HEAD = ["What", "Baseline", "Candidate"];

export function differenceRow({ what, baseline, candidate }: Difference): string[] {
  return [what, baseline, candidate];
}

export interface FindingGroup {
  title: string;
  kind: FindingKind | "accepted";
  findings: Finding[];
}

/** A qualification's findings under their headings, those that decide the verdict first. */
export function findingGroups({ findings }: Qualification): FindingGroup[] {
  const open = findings.filter(({ accepted }) => accepted === undefined);
  const groups: FindingGroup[] = findingKindSchema.options.map((kind) => ({
    title: TITLES[kind],
    kind,
    findings: open.filter((finding) => finding.kind === kind),
  }));
  const accepted = findings.filter((finding) => finding.accepted !== undefined);
  groups.splice(findingKindSchema.options.indexOf("fix"), 0, {
    title: "Accepted",
    kind: "accepted",
    findings: accepted,
  });
  return groups.filter((group) => group.findings.length > 0);
}

export function findingDetail({ detail, accepted }: Finding): string {
  return accepted === undefined ? detail : `${detail}. Accepted: ${accepted}`;
}

/** The two sides, the findings that decide, and what the upgrade does. */
export function describeQualification(qualification: Qualification): string {
  const groups = findingGroups(qualification);
  const tally = (kind: FindingGroup["kind"], noun: string): string[] =>
    groups.filter((group) => group.kind === kind).map(({ findings }) => plural(findings.length, noun));
  const parts = [
    ...tally("regression", "regression"),
    ...tally("loss", "surface break"),
    ...tally("costlier", "higher cost"),
    ...tally("doubt", "doubt"),
    ...tally("accepted", "accepted change"),
  ];
  const { baseline, candidate, upgrade } = qualification;
  const sides = `${candidate.label} against ${baseline.label}: ${parts.join(", ") || "no regression, and nothing lost"}.`;
  return upgrade ? `${sides} ${describeUpgrade(upgrade)}` : sides;
}
