import { HostError, KubeletError, messageOf } from "../../base/errors.js";
import type { OwnNode } from "../../providers/provider.js";
import { checkOfCrash, readEndings, type AskedFor, type Crash } from "../../kubelet/crashes.js";
import type { FailedCheck } from "../../model/results.js";
import { isFailure, isTransportError } from "../../sdk/declare/failures.js";
import { wasRestarted } from "./exclusive-node.js";

/** The time in which a spec had its node. */
export interface SpecPeriod {
  /** By the node's clock. */
  since: string;
  askedFor: AskedFor;
  /** Whether other specs had it too, so that none may stop a unit. */
  isShared: boolean;
}

class CrashError extends KubeletError {
  override readonly name = "KubeletError";
  readonly checks: FailedCheck[];

  constructor(crash: Crash) {
    super(`${crash.of} crashed: ${crash.trace}`);
    this.checks = [checkOfCrash(crash)];
  }
}

export async function crashDuring(
  { since, askedFor, isShared }: SpecPeriod,
  { shell }: OwnNode,
): Promise<Error | undefined> {
  const { crash, stopped } = await readEndings(shell, since, askedFor);
  if (crash) return new CrashError(crash);
  if (!stopped || !isShared) return undefined;
  return new Error(
    `${stopped} was stopped on a node that specs share, by this spec or by one beside it. ` +
      'That needs `access: "exclusive"` in useNode()',
  );
}

/** What a spec saw may be a symptom: a kubelet that crashed is at fault for its silence, one on a broken cluster is not. */
export async function rootCause(error: unknown, node: OwnNode, period: SpecPeriod): Promise<unknown> {
  const mayBeSymptom = isFailure(error) || isTransportError(error);
  const brokenCluster = async (): Promise<Error | undefined> =>
    (await wasRestarted(node.shell))
      ? new HostError(`the node ${node.shell.name} was restarted during the spec`)
      : node.control.controlPlaneFault({ endings: 1, since: Number(period.since) });
  let cause: Error | undefined;
  try {
    cause = (mayBeSymptom ? await brokenCluster() : undefined) ?? (await crashDuring(period, node));
  } catch (unreachable) {
    // Anything else means that the time for evidence ran out, which says nothing of the node.
    if (mayBeSymptom && unreachable instanceof HostError) cause = unreachable;
  }
  if (!cause) return error;
  if (!messageOf(error).includes(cause.message)) cause.message += `\nThen: ${messageOf(error)}`;
  return cause;
}
