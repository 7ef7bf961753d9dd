// Judges what the user's own upgrade did to the pods that the baseline's run left.
import { changeOf, type MarkedFate } from "../../model/marked-pods.js";
import type { Finding, FindingKind } from "../../model/qualification.js";
import type { Upgrade } from "../../model/sides.js";
import { inOrderOfTime } from "../../model/whole-runs.js";
import { describeChange, describeFate } from "../../report/view/marked-pods.js";
import { plural } from "../../report/view/text.js";
import { remark } from "./doubts.js";
import type { Side } from "./side.js";

function kindOf(marked: MarkedFate): FindingKind | undefined {
  const { fate } = marked;
  const change = changeOf(marked);
  if (fate === "kept") return undefined;
  if (fate === "expired" || fate === "unknown") return "doubt";
  if (fate === "removed" || (change !== "patch" && change !== "none")) return "remark";
  // In hours or days, a node may come under pressure for reasons of its own.
  return change === "patch" && fate !== "evicted" ? "regression" : "doubt";
}

export function judgeMarkedPods(baseline: Side, candidate: Side): { marked: MarkedFate[]; findings: Finding[] } {
  const left = new Set(baseline.runs.flatMap(({ markedPods }) => markedPods?.left ?? []).map(({ uid }) => uid));
  const found = inOrderOfTime(candidate.runs).flatMap(({ markedPods }) => markedPods?.found ?? []);
  const marked = [...new Map(found.filter(({ uid }) => left.has(uid)).map((pod) => [pod.uid, pod])).values()];
  const findings = marked.flatMap((pod): Finding[] => {
    const kind = kindOf(pod);
    const detail = `${describeFate(pod)}, and ${describeChange(pod)}`;
    return kind ? [{ kind, name: `node ${pod.node} marked pod ${pod.name}`, detail }] : [];
  });
  const unseen = left.size - marked.length;
  const why = `the baseline left ${plural(unseen, "pod")} of which the candidate's run found no record`;
  return { marked, findings: [...findings, ...(unseen > 0 ? [remark("marked pods", why)] : [])] };
}

export function upgradeOfMarked(marked: MarkedFate[]): Upgrade {
  const isWitness = (pod: MarkedFate): boolean =>
    ["patch", "minor"].includes(changeOf(pod)) && !["removed", "expired", "unknown"].includes(pod.fate);
  const untested = marked.some(isWitness) ? undefined : "no marked pod was seen through a change of kubelet or runtime";
  return { runs: [], untested, marked };
}
