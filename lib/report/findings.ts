import { type Finding, type FindingKind, findingKindSchema, type Qualification } from "../model/qualification.js";

const TITLES: Record<FindingKind, string> = {
  regression: "Specs that passed and now fail",
  loss: "Lost without deprecation",
  doubt: "Reasons for doubt",
  fix: "Fixed",
  failing: "Failing, but not a regression",
  unstable: "Unstable specs",
  retired: "Removed or changed after deprecation",
  deprecation: "Newly deprecated",
  default: "Changed defaults",
  addition: "Added",
  remark: "Remarks",
};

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
