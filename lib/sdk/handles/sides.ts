import type { KubeletSettings } from "../../kubelet/settings.js";
import type { SideName, SidePart } from "../../model/sides.js";
import { KubernetesVersion } from "../../model/version.js";

/** The baseline or the candidate of a qualification: a kubelet with its runtime and its config. */
export interface Side {
  name: SideName;
  /** As the report names it. */
  label: string;
  version: KubernetesVersion;
}

/** Both sides, either of which `node.kubelet.replace()` puts on the node. */
export interface Sides extends Record<SideName, Side> {
  differIn: SidePart[];
}

/** A side that lies ready on a node. */
export interface StagedSide {
  label: string;
  version: string;
  /** The folder on the node with those of its programs that are not the node's own. */
  programs: string;
  settings: KubeletSettings;
}

export interface StagedSides extends Record<SideName, StagedSide> {
  differIn: SidePart[];
}

export function sidesOf(staged: StagedSides): Sides {
  const side = (name: SideName): Side => ({
    name,
    label: staged[name].label,
    version: KubernetesVersion.of(staged[name].version),
  });
  return { baseline: side("baseline"), candidate: side("candidate"), differIn: staged.differIn };
}
