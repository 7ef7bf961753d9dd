import { pace } from "../../base/pace.js";
import type { AskedFor } from "../../kubelet/crashes.js";
import { isOwn, type ClusterAccess, type NodeAccess } from "../../providers/provider.js";
import { describeProblem, isFailure, isUnmetPremise, NoRoom, obstacleIn } from "../../sdk/declare/failures.js";
import { collectEvidence, type EvidenceScope } from "./evidence.js";
import type { NodeUse } from "./node-use.js";
import type { PremiseCheck } from "./premises/check.js";
import type { Job, JobResult, LaneSetup } from "./protocol.js";
import { crashDuring, rootCause, type SpecPeriod } from "./root-cause.js";
import { SharedNode } from "./shared-node.js";

const EVIDENCE_SECONDS = 15;

/** A lane's node, and its hold on it. */
export interface LaneNode {
  setup: LaneSetup;
  cluster: ClusterAccess;
  node: NodeAccess;
  use: NodeUse;
}

export function skipped(message: string, skippedFor: JobResult["skippedFor"] = "host"): JobResult {
  return { outcome: "skipped", skippedFor, problem: { message } };
}

/** Finds out why a job went wrong, and whether that is a skip, an error or the kubelet's failure. */
export class Diagnosis {
  private readonly lane: LaneNode;

  constructor(lane: LaneNode) {
    this.lane = lane;
  }

  /** It begins with the kubelet that the spec was given: the one before may be an earlier spec's, which crash-loops. */
  period(since: string, spec?: NodeAccess, ends: Omit<AskedFor, "starts"> = { signals: [], kills: [] }): SpecPeriod {
    const starts = [this.lane.node, spec]
      .flatMap((node) => (node && isOwn(node) ? node.control.starts : []))
      .filter(({ at }) => Number(at) >= Number(since))
      .sort((a, b) => Number(a.at) - Number(b.at));
    const { use } = this.lane;
    return { since: use.restartedAt ?? since, askedFor: { ...ends, starts }, isShared: use instanceof SharedNode };
  }

  briefAccess(): NodeAccess {
    const { cluster, setup } = this.lane;
    return cluster.node(setup.node, pace.signal(EVIDENCE_SECONDS));
  }

  async rootCause(error: unknown, period: SpecPeriod): Promise<unknown> {
    const node = this.briefAccess();
    if (isOwn(node)) return await rootCause(error, node, period);
    return this.lane.use instanceof SharedNode ? await this.lane.use.rootCause(error) : error;
  }

  async crashDuring(period: SpecPeriod): Promise<Error | undefined> {
    const { node, use } = this.lane;
    if (isOwn(node)) return await crashDuring(period, node);
    return use instanceof SharedNode ? await use.upset() : undefined;
  }

  /** On a cluster of nodeproof's own, nothing forbids a sound spec. */
  obstacle(error: unknown): string | undefined {
    return isOwn(this.lane.node) && !isUnmetPremise(error) ? undefined : obstacleIn(error);
  }

  async explained(
    cause: unknown,
    job: Job,
    scope: Omit<EvidenceScope, "isShared">,
    premises?: PremiseCheck,
  ): Promise<JobResult> {
    const obstacle = this.obstacle(cause);
    if (obstacle) {
      // Without generated names, so that the report can count the specs that have one reason.
      const words = obstacle.replaceAll(scope.namespace, "NAMESPACE").replace(/(pods|Pod) "[^"]+"/, "the pod");
      const result = skipped(words, isUnmetPremise(cause) ? cause.skippedFor : "cluster");
      return cause instanceof NoRoom ? { ...result, lackedRoom: true } : result;
    }
    const folder = { reportFolder: this.lane.setup.reportFolder, path: job.evidencePath };
    const evidence = await collectEvidence(this.briefAccess(), folder, {
      ...scope,
      isShared: this.lane.use instanceof SharedNode,
    });
    const problem = describeProblem(cause);
    problem.message = [problem.message, ...((await premises?.remarks()) ?? [])].join("\n");
    return { outcome: isFailure(cause) ? "failed" : "error", problem, ...evidence };
  }
}
