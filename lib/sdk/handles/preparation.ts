import type { KubeletPeriods } from "../../kubelet/clocks.js";
import type { NamespaceFacts } from "../../providers/provider.js";
import type { KubeletSettings } from "../../kubelet/settings.js";
import type { StagedSides } from "./sides.js";

/** How the node was set up for one spec, and when by its own clock. */
export interface Preparation extends NamespaceFacts {
  namespace: string;
  settings: KubeletSettings;
  periods: KubeletPeriods;
  since: string;
  sides?: StagedSides;
}
