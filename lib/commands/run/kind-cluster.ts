import { randomBytes } from "node:crypto";
import { clusterConfig } from "../../config/user-settings.js";
import { needsCgroupV1Consent } from "../../providers/kind/engine/capabilities.js";
import type { NodeImage } from "../../providers/kind/image/node-image.js";
import { tryRuntime } from "../../providers/kind/image/runtime-trial.js";
import { withApisOf, withCgroupDriver, withKubeletFields, type KindConfig } from "../../providers/kind/kind-config.js";
import { KindProvider } from "../../providers/kind/provider.js";
import { reuseKeyOf } from "../../providers/kind/reuse.js";
import type { KindTarget } from "../../providers/kind/target.js";
import { useCluster } from "../../runner/cluster-life.js";
import { LifeCycle } from "../../runner/life-cycle.js";
import type { ClusterLanes } from "../../runner/schedule/cluster-lanes.js";
import type { Queue } from "../../runner/schedule/queue.js";
import { lanesOnANode, type Sizing } from "../../runner/schedule/sizing.js";
import { equipSides } from "./equip-sides.js";
import { equipWorkers } from "./equip.js";
import type { KindContext } from "./kind-steps.js";

/** A cluster of one target, and what is done on it. */
export interface ClusterPlan extends Sizing {
  target: KindTarget;
  image: NodeImage;
  /** Counts the target's clusters, from 1. */
  number: number;
  clusterGates: Record<string, boolean>;
  hasRegistry: boolean;
  work: (lanes: ClusterLanes) => Promise<void>;
  /** Whether the work found the kubelet wrong. */
  isWrong: () => boolean;
}

function kindConfigOf({ options, facts, userFields }: KindContext, plan: ClusterPlan): KindConfig {
  const { target, image, workers, clusterGates } = plan;
  let config = withApisOf(clusterGates, clusterConfig(options.kindConfig, workers, clusterGates), image);
  const { cgroupDriver } = userFields;
  if (cgroupDriver === "cgroupfs" || cgroupDriver === "systemd") config = withCgroupDriver(config, cgroupDriver, image);
  // The boot allows for the image's kubelet, which a given one may be newer than.
  const lacksConsent = needsCgroupV1Consent(target.version, facts) && !needsCgroupV1Consent(image.version, facts);
  return lacksConsent ? withKubeletFields(config, { failCgroupV1: false }) : config;
}

function providerOf(context: KindContext, plan: ClusterPlan): KindProvider {
  const { keep, reuse, runtime } = context.options;
  const { target, image, workers, hasRegistry, isWrong } = plan;
  const config = kindConfigOf(context, plan);
  // Another --runtime may not replace each program that this one did.
  const key = reuseKeyOf({ image, config }, target.kubelet !== undefined) + (runtime?.sha256 ?? "");
  const fate = { keep, isWrong, reuseKey: reuse ? key : undefined };
  return new KindProvider(context, { image, config, workers, hasRegistry, fate });
}

export async function runKindCluster(context: KindContext, queue: Queue, plan: ClusterPlan): Promise<void> {
  const { options, facts, userFields, reportFolder } = context;
  const { target, image, workers, lanes, sharedNodes, isSmall } = plan;
  const { sides } = options;
  const version = target.kubelet?.version ?? image.version;
  const runtime = options.runtime && (await tryRuntime(context, image.bootable, options.runtime));
  const life = new LifeCycle(context, target.id, plan.number);
  const namespacePrefix = `nodeproof-${randomBytes(4).toString("hex")}`;
  return useCluster(context, queue, life, {
    provider: providerOf(context, plan),
    shape: { size: workers + 1, isSmall, lanes, sharedNodes, lanesOnANode: lanesOnANode(Number(userFields.maxPods)) },
    equip: async ({ nodes }) => ({
      rules: {
        target: target.id,
        version,
        cgroup: facts.cgroupVersion,
        ...(await equipWorkers(life, context, { target, image, runtime }, nodes)),
        sides: sides && (await life.step("sides", "has both sides", () => equipSides(context, sides, plan, nodes))),
      },
      setup: { namespacePrefix, realTime: options.realTime, reportFolder },
    }),
    work: plan.work,
  });
}
