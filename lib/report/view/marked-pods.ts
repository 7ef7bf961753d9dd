import { groupBy } from "../../base/objects.js";
import { someOf } from "../../base/text.js";
import { changeOf, type MarkedFate } from "../../model/marked-pods.js";
import { oneLine, plural } from "./text.js";

const FATES: Record<MarkedFate["fate"], string> = {
  kept: "ran on untouched",
  restarted: "restarted",
  ended: "ended",
  evicted: "got evicted",
  removed: "got deleted, as by a drain",
  expired: "ran out of time",
  unknown: "cannot be told of, for a node that is not Ready",
};

/** Such as "the node went from kubelet 1.33.4 to 1.34.0". */
export function describeChange(marked: MarkedFate): string {
  const { before, after } = marked;
  const change = changeOf(marked);
  if (!after || change === "replaced") return "the node is gone or was replaced";
  const parts = [
    ...(before.kubelet === after.kubelet ? [] : [`went from kubelet ${before.kubelet} to ${after.kubelet}`]),
    ...(before.runtime === after.runtime ? [] : [`went from ${before.runtime} to ${after.runtime}`]),
    ...(change === "reboot" ? ["has rebooted"] : []),
  ];
  return `the node ${parts.join(" and ") || "has the kubelet and the runtime that it had"}`;
}

export function describeFate({ fate, cause }: MarkedFate): string {
  return FATES[fate] + (cause ? ` ("${oneLine(cause, 160)}")` : "");
}

/** One sentence for the nodes that have changed alike. */
export function describeMarkedPods(all: MarkedFate[]): string[] {
  return [...groupBy(all, describeChange)].map(([change, pods]) => {
    const fates = [...groupBy(pods, ({ fate }) => fate).values()].map(
      (same) => `${same.length} ${describeFate(same[0]!)}`,
    );
    const nodes = someOf([...new Set(pods.map(({ node }) => node))], 3);
    return `Of ${plural(pods.length, "marked pod")} on ${nodes}, where ${change}, ${fates.join(" and ")}.`;
  });
}
