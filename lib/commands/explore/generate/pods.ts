import type { ContainerPlan, PodPlan } from "../../../model/scenario.js";
import type { Abilities } from "./abilities.js";
import type { Dice } from "./dice.js";
import { consistent } from "./features.js";

function longRunning(dice: Dice, name: string, { startupProbes }: Abilities): ContainerPlan {
  return {
    name,
    failures: dice.maybe(10, 1, 1, 2),
    onTerm: dice.maybe(45, "lingers", "ignores", "ignores", "fails"),
    postStart: dice.maybe(15, "passes", "passes", "fails once"),
    preStop: dice.maybe(30, "quick", "slow"),
    startupProbe: dice.maybe(startupProbes && 25, "quick", "slow"),
    readinessProbe: dice.maybe(25, "passes", "passes", "fails"),
    livenessProbe: dice.maybe(20, true),
  };
}

export function generatePod(dice: Dice, abilities: Abilities, isStatic = Boolean(dice.maybe(15, true))): PodPlan {
  const restartPolicy = dice.maybe(!isStatic && 55, "OnFailure", "Never");
  const count = (...weights: number[]): unknown[] =>
    Array.from({ length: dice.weighted(weights.map((weight, length) => [weight, length])) });
  const init = (abilities.sidecars ? count(3, 3, 3, 2) : count(4, 4, 1)).map((_, index): ContainerPlan => {
    const name = `init${index + 1}`;
    if (dice.maybe(abilities.sidecars && 60, true)) return { ...longRunning(dice, name, abilities), sidecar: true };
    return { name, failures: dice.maybe(15, 1, 1, 2), onTerm: dice.maybe(30, "lingers", "ignores", "fails") };
  });
  const apps = count(0, 3, 1).map((_, index): ContainerPlan => {
    const name = `app${index + 1}`;
    // Under Always, a container that finishes would never let the node come to rest.
    if (dice.maybe(restartPolicy && 20, true)) return { name, finishes: true, failures: dice.maybe(25, 1) };
    return longRunning(dice, name, abilities);
  });
  return consistent({
    init: init.length > 0 ? init : undefined,
    apps,
    restartPolicy,
    qos: dice.maybe(abilities.resize ? 55 : 35, "Burstable", "Guaranteed"),
    memory: dice.maybe(6, "most", "most", "most", "too much"),
    static: isStatic || undefined,
    volume:
      dice.maybe(abilities.csi && 30, "CSI inline", "CSI claim", "CSI claim") ??
      dice.maybe(45, "configMap", "secret", "projected", "claim", "claim", "missing"),
    deadline: dice.maybe(8, true),
    shortGrace: dice.maybe(20, true),
    device: dice.maybe(abilities.devices && 15, true),
    resourceClaim: dice.maybe(abilities.resourceClaims && 25, true),
    wholeCpu: dice.maybe(10, true),
    podResources: dice.maybe(abilities.podResources && 10, true),
    spelling: dice.maybe(25, "decimals", "exponents", "small units"),
  });
}
