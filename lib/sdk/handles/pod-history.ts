import { statusIn } from "../../kube/statuses.js";
import type { ContainerStatus, Pod } from "../../kube/objects.js";
import { present } from "../checks/present.js";
import { History } from "./history.js";

/** Every state of a pod since its creation. Reading it costs no request. */
export class PodHistory extends History<Pod> {
  /** The newest state that has arrived, which may be a moment behind the API. */
  latest(): Pod {
    return present(this.states().at(-1), "the pod's latest state");
  }

  /** Every status that a container has had. */
  statuses(container: string): ContainerStatus[] {
    return this.states().flatMap((state) => statusIn(state, container) ?? []);
  }

  /** A container's newest status, which is asserted to be there. */
  status(container: string): ContainerStatus {
    return present(this.statuses(container).at(-1), `the status of ${container}`);
  }
}
