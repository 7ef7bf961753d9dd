import type { SpecScope } from "../../sdk/declare/scope.js";
import type { Preparation } from "../../sdk/handles/preparation.js";
import type { Job } from "./protocol.js";

/** How a lane uses its node: alone, or beside other lanes. */
export interface NodeUse {
  /** When the kubelet was started for the present spec, if it was. */
  readonly restartedAt: string | undefined;
  /** Returns the node's time. It throws if the node cannot be used. */
  checkIn(): Promise<string>;
  prepare(job: Job, since: string): Promise<Preparation>;
  /** Removes what a spec has left. Without a scope, its set-up failed. */
  cleanUp(scope: SpecScope | undefined, hadErrors: boolean): Promise<void>;
  /** Makes the next spec begin with a restart of the kubelet, where that is allowed. */
  distrustKubelet(): void;
}
