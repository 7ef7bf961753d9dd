import { sha256 } from "../../../base/text.js";
import { hasCsiVolume, type NodeAction, type NodePlan, type PodPlan, type Step } from "../../../model/scenario.js";
import type { Abilities } from "./abilities.js";
import { Dice, type Weighted } from "./dice.js";
import { pairsIn, pairsOf, varied, type Feature } from "./features.js";
import { generatePod } from "./pods.js";
import { generateTrack } from "./track.js";

/** The pods of each scenario of a round. */
const NAMES = [
  ["a", "b", "c"],
  ["d", "e", "f"],
  ["g", "h", "i"],
];

/** Each relay costs a restart of the kubelet, and a reboot several, so only some rounds have them. */
function faultsOf(dice: Dice, hasDrivers: boolean): Weighted<NodeAction> {
  const costly = dice.maybe(55, "API", "API", "runtime", "runtime", "reboot");
  return [
    [7, { do: "restart the kubelet" }],
    [2, { do: "kill the kubelet" }],
    [2, { do: "freeze the kubelet" }],
    [3, { do: "freeze the kubelet", then: "kill it" }],
    [2, { do: "restart the runtime" }],
    [1, { do: "kill the runtime" }],
    [costly === "API" && 14, { do: "cut the kubelet off" }],
    [costly === "runtime" && 8, { do: "fail the runtime's calls" }],
    [costly === "runtime" && 12, { do: "lose the runtime's answers" }],
    [costly === "reboot" && 8, { do: "reboot the node" }],
    [hasDrivers && 4, { do: "restart the drivers" }],
    [hasDrivers && 3, { do: "fail the drivers' calls" }],
    [hasDrivers && 4, { do: "lose the drivers' answers" }],
  ];
}

/** The scenarios that a seed gives. They come in rounds, each of which shares a node and its faults. */
export class Scenarios {
  /** The names of all pairs of features, in the order in which the scenarios take them up. */
  readonly pairs: string[];
  private readonly seed: string;
  private readonly abilities: Abilities;
  private readonly features: Map<string, Feature>;

  constructor(seed: string, abilities: Abilities) {
    this.seed = seed;
    this.abilities = abilities;
    this.features = pairsOf(abilities);
    const drawn = [...this.features.keys()].map((pair) => ({ pair, lot: sha256(`${seed}/${pair}`) }));
    this.pairs = drawn.sort((a, b) => (a.lot < b.lot ? -1 : 1)).map(({ pair }) => pair);
  }

  round(index: number): Step[] {
    const dice = new Dice(parseInt(sha256(`${this.seed}/${index}`).slice(0, 7), 16));
    const { node, firsts } = this.subjects(dice, index);
    // A driver is started for a pair that needs it, and the other pods then use it too.
    const csi = firsts.some(hasCsiVolume);
    const resourceClaims = firsts.some(({ resourceClaim }) => resourceClaim);
    const abilities = { ...this.abilities, csi, resourceClaims, devices: firsts.some(({ device }) => device) };
    const offered = faultsOf(dice, csi || resourceClaims);
    const faults: NodeAction[] = [];
    const fault = (number: number): NodeAction => (faults[number] ??= dice.weighted(offered));
    const tracks = firsts.flatMap((first, track) =>
      generateTrack(dice, abilities, { names: NAMES[track]!, first, fault }).map((step) => ({
        ...step,
        track: track + 1,
      })),
    );
    const setUp: Step[] = Object.keys(node).length > 0 ? [{ do: "configure the node", pod: "", node }] : [];
    // Without the fields that are undefined.
    return JSON.parse(JSON.stringify([...setUp, ...tracks])) as Step[];
  }

  /** The round's node, and the first pod of each scenario, which has the next pair of features. */
  private subjects(dice: Dice, index: number): { node: NodePlan; firsts: PodPlan[] } {
    const plain = { ...this.abilities, csi: false, devices: false, resourceClaims: false };
    let node = plain.variants.filter(() => dice.maybe(10, true)).reduce(varied, {});
    const firsts = NAMES.map((_, track) => {
      const pair = this.pairs[(index * NAMES.length + track) % this.pairs.length]!;
      const giveBoth = this.features.get(pair)!;
      const rich = giveBoth({ pod: generatePod(dice, plain), node });
      const subject = pairsIn(rich).includes(pair) ? rich : giveBoth({ pod: { apps: [{ name: "app1" }] }, node });
      node = subject.node;
      return subject.pod;
    });
    return { node, firsts };
  }
}
