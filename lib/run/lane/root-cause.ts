import { HostError, KubeletError, messageOf } from "../../base/errors.js";
import type { NodeAccess } from "../../cluster/access.js";
import { isFailure, isTransportError } from "../../spec/failures.js";

/** What a spec saw may be a symptom: a kubelet that crashed is at fault for its silence, one on a dead node is not. */
export async function rootCause(error: unknown, { control }: NodeAccess, since: string): Promise<unknown> {
  if (!isFailure(error) && !isTransportError(error)) return error;
  const then = `\nThen: ${messageOf(error)}`;
  try {
    if (isFailure(error)) return await control.service.now().then(() => error);
    const crash = await control.service.crash(since, 1);
    return crash === undefined ? error : new KubeletError(`the kubelet crashed: ${crash}${then}`);
  } catch (unreachable) {
    // Anything else means that the time for evidence ran out, which says nothing of the node.
    return unreachable instanceof HostError ? new HostError(unreachable.message + then) : error;
  }
}
