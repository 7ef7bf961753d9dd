// How a plan is spread over the nodes of an existing cluster, and what the user is told of that beforehand.
import { totalmem } from "node:os";
import { groupBy } from "../../base/objects.js";
import { DEFAULT_LANES, HELPER_PODS, MOST_NODES, REQUESTS } from "../../providers/existing/bounds.js";
import type { Room } from "../../providers/existing/room.js";
import { whyNotRun, type ExistingTarget } from "../../providers/existing/target.js";
import { plural } from "../../report/view/text.js";
import { MOST_PODS } from "../../sdk/declare/request-guard.js";
import type { RunOptions } from "../options.js";
import type { FleetBound } from "../schedule/fleet-step.js";
import { MOST_LANES_ON_A_NODE, sharesNode } from "../schedule/sizing.js";
import type { Plan, PlannedSpec } from "./plan.js";

/** Most specs have one or two. One that finds no room beside others is run again alone. */
const FREE_PODS_A_LANE = 4;
/** Each lane of a user's specs is a process. Together they get up to half of the memory. */
const PROCESS_BYTES = 160 * 2 ** 20;
const MOST_PROCESSES = 32;
/** A node's helper pods, and the removal of the last namespaces. */
const SET_UP_SECONDS = 10;
/** A spec's namespace, and the end of its pods. */
const UPKEEP_SECONDS = 4;
/** Durations are measured under fast clocks. This is what a wait for the kubelet's own statistics adds. */
const STATISTICS_SECONDS = 20;
const SURFACE_SECONDS = 60;

type FleetOptions = Pick<RunOptions, "existing" | "lanes" | "specFiles" | "surface">;

export interface NodeWork {
  target: ExistingTarget;
  /** Those that will run. */
  specs: PlannedSpec[];
  /** The most lanes that it gets, if it has the room. */
  share: number;
}

export interface FleetPlan {
  bound: FleetBound;
  nodes: NodeWork[];
}

function defaultLanes({ specFiles }: FleetOptions): number {
  if (!specFiles) return DEFAULT_LANES;
  const memory = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  return Math.max(MOST_LANES_ON_A_NODE, Math.min(MOST_PROCESSES, Math.floor(memory / 2 / PROCESS_BYTES)));
}

export function lanesIn({ pods }: Room, share: number): number {
  return Math.max(1, Math.min(share, Math.floor((pods - HELPER_PODS) / FREE_PODS_A_LANE)));
}

export function planFleet({ targets, specs, parts }: Plan, options: FleetOptions): FleetPlan {
  const due = groupBy(
    specs.filter(({ requirements }) => !whyNotRun(requirements, options.existing)),
    (spec) => spec.case.target,
  );
  const tested = targets.filter((target) => "node" in target).filter(({ id }) => due.has(id));
  const lanes = options.lanes ?? defaultLanes(options);
  // The shares divide the bound, and only the user's own word makes one larger than usual.
  const share = Math.max(
    Math.floor(lanes / Math.ceil(lanes / MOST_LANES_ON_A_NODE)),
    Math.floor((options.lanes ?? 0) / tested.length),
  );
  const nodes = tested.map((target) => {
    const own = due.get(target.id)!;
    // Shards that divide a node run at the same time, and so divide its lanes too.
    const part = options.lanes === undefined ? (parts?.get(target.id) ?? 1) : 1;
    return {
      target,
      specs: own,
      share: Math.min(Math.max(1, Math.round(share * part)), own.length + Number(options.surface)),
    };
  });
  const mostNodes = Math.min(lanes, Math.max(MOST_NODES, Math.floor(lanes / MOST_LANES_ON_A_NODE)));
  // A slow node that began last would keep the run waiting.
  const seconds = new Map(nodes.map((node) => [node, secondsOn(node, options)]));
  return { bound: { lanes, nodes: mostNodes }, nodes: nodes.sort((a, b) => seconds.get(b)! - seconds.get(a)!) };
}

function secondsOn({ target, specs, share }: NodeWork, { surface }: FleetOptions): number {
  const each = specs.map(
    ({ requirements: { estimate, early } }) => estimate + UPKEEP_SECONDS + (early ? STATISTICS_SECONDS : 0),
  );
  if (surface) each.push(SURFACE_SECONDS);
  const spread = each.reduce((sum, seconds) => sum + seconds, 0) / lanesIn(target.free, share);
  return SET_UP_SECONDS + each.reduce((most, seconds) => Math.max(most, seconds), spread);
}

/** Gives the nodes their turns as the queue will, with each holding its lanes to its end. */
function secondsOf({ bound, nodes }: FleetPlan, options: FleetOptions): number {
  let [now, end] = [0, 0];
  const running: { until: number; lanes: number }[] = [];
  for (const node of nodes) {
    const lanes = lanesIn(node.target.free, node.share);
    while (running.length >= bound.nodes || running.reduce((sum, each) => sum + each.lanes, lanes) > bound.lanes)
      now = running.shift()!.until;
    const until = now + secondsOn(node, options);
    running.push({ until, lanes });
    running.sort((a, b) => a.until - b.until);
    end = Math.max(end, until);
  }
  return end;
}

function roughly(seconds: number): string {
  const minutes = Math.ceil(seconds / 60);
  return minutes < 120 ? `${minutes} min` : `${Math.round(minutes / 30) / 2} h`;
}

/** How many specs will really run and for how long, and why the others will not. */
export function forecastOf(plan: Plan, options: FleetOptions): string {
  const fleet = planFleet(plan, options);
  const fit = { ...fleet, nodes: fleet.nodes.filter(({ target }) => !target.unfit) };
  const countOn = ({ nodes }: FleetPlan): number => nodes.reduce((sum, { specs }) => sum + specs.length, 0);
  const applicable = plan.specs.filter(({ requirements }) => !requirements.inapplicable);
  const exclusive = applicable.filter((spec) => !sharesNode(spec)).length;
  const others = Object.entries({
    "need a node of their own": exclusive,
    "need --allow-host-access": applicable.length - exclusive - countOn(fleet),
    "are for other versions": plan.specs.length - applicable.length,
    "are for nodes that cannot be tested": countOn(fleet) - countOn(fit),
  }).flatMap(([why, count]) => (count > 0 ? `${count} that ${why}` : []));
  const where =
    fit.nodes.length > 0
      ? `, on ${plural(fit.nodes.length, "node")}, in about ${roughly(secondsOf(fit, options))}`
      : "";
  const rest = others.length > 0 ? `. That leaves out ${others.join(", ")}` : "";
  return `${countOn(fit)} of ${plural(plan.specs.length, "spec")} will run${where}${rest}.`;
}

/** What a run may take of the cluster. */
export function describeBound({ bound, nodes }: FleetPlan): string {
  const atOnce = Math.min(bound.nodes, nodes.length);
  const lanes = Math.min(
    bound.lanes,
    nodes.reduce((sum, { target, share }) => sum + lanesIn(target.free, share), 0),
  );
  const [pods, requests] = [lanes * MOST_PODS + atOnce * HELPER_PODS, lanes * REQUESTS.ofALane + REQUESTS.ofTheRun];
  return `in the whole cluster it has at most ${plural(lanes, "lane")} on ${plural(atOnce, "node")} at a time, ${pods} pods, and ${requests} requests a second`;
}
