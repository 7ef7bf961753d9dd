import { randomBytes } from "node:crypto";
import { clusterConfig } from "../../config/user-settings.js";
import { KindAccess } from "../../providers/kind/access.js";
import { settleAddOns } from "../../providers/kind/add-ons.js";
import { Cluster, type BootedCluster, type BootRequest } from "../../providers/kind/cluster.js";
import { needsCgroupV1Consent } from "../../providers/kind/engine/capabilities.js";
import type { NodeImage } from "../../providers/kind/image/node-image.js";
import { registryImage, workloadLayer } from "../../providers/kind/image/support-images.js";
import { withCgroupDriver, withKubeletFields, type KindConfig } from "../../providers/kind/kind-config.js";
import { weighAsLanes } from "../../providers/kind/node/cpu-shares.js";
import { loadWorkloadImage } from "../../providers/kind/node/provision.js";
import { useHostsFolder } from "../../providers/kind/node/runtime.js";
import { restartNode } from "../../providers/kind/repair.js";
import type { KindTarget } from "../../providers/kind/target.js";
import type { RunContext } from "../../runner/context.js";
import { holdCluster, type KindSession } from "../../runner/kind-steps.js";
import { ProcessPool } from "../../runner/lane-host/process-pool.js";
import { LifeCycle } from "../../runner/life-cycle.js";
import type { PlannedSpec } from "../../runner/plan/plan.js";
import { Dispatch, type Assignment, type Neighbours, type OwnNodes } from "../../runner/schedule/dispatch.js";
import { lanesBeside, nodesFor } from "../../runner/schedule/lanes.js";
import { equipWorkers } from "./equip.js";
import { findReusable, reuseKeyOf } from "./reuse.js";

export type KindContext = RunContext & KindSession;

/** The specs of one target that ask for the same gates of the control plane. */
export interface ClusterPlan {
  target: KindTarget;
  image: NodeImage;
  /** Counts the target's clusters, from 1. */
  number: number;
  specs: PlannedSpec[];
  /** The most workers, and with --lanes the most specs that run at once. */
  lanes: number;
  /** What uses the workers in place of specs, one for each lane. */
  visitor?: Visitor;
  neighbours?: Neighbours;
  /** Called when its nodes exist, after which its boot mostly waits. */
  onNodesUp?: () => void;
}

export interface Visitor {
  visit: (assignment: Assignment, nodes: OwnNodes) => Promise<void>;
  /** Whether it found the kubelet wrong. */
  isWrong: () => boolean;
}

function kindConfigOf({ options, facts, userFields }: KindContext, plan: ClusterPlan, workers: number): KindConfig {
  const { target, image, specs } = plan;
  let config = clusterConfig(options.kindConfig, workers, specs[0]?.requirements.clusterGates ?? {});
  const { cgroupDriver } = userFields;
  if (cgroupDriver === "cgroupfs" || cgroupDriver === "systemd") config = withCgroupDriver(config, cgroupDriver, image);
  // The boot allows for the image's kubelet, which a given one may be newer than.
  const lacksConsent = needsCgroupV1Consent(target.version, facts) && !needsCgroupV1Consent(image.version, facts);
  return lacksConsent ? withKubeletFields(config, { failCgroupV1: false }) : config;
}

/** Boots a cluster, or takes over one that an earlier run has kept. */
async function obtainCluster(
  life: LifeCycle,
  context: KindContext,
  plan: ClusterPlan,
  {
    workers,
    whileIdle,
    prepareWorkers,
  }: { workers: number; whileIdle: () => void } & Required<Pick<BootRequest, "prepareWorkers">>,
): Promise<BootedCluster> {
  const { options, facts, results } = context;
  const request = {
    image: plan.image,
    facts,
    config: kindConfigOf(context, plan, workers),
    onControlPlaneStarting: whileIdle,
    prepareWorkers,
  };
  // Another --runtime may not replace each program that this one did.
  const key = reuseKeyOf(request, plan.target.kubelet !== undefined) + (options.runtime?.sha256 ?? "");
  if (options.reuse) whileIdle();
  const reused = options.reuse ? await findReusable(context, key, workers) : undefined;
  const cluster = reused?.cluster ?? (await Cluster.claim(context));
  const isWrong = (): boolean => plan.visitor?.isWrong() ?? results.anyWrong(plan.specs);
  holdCluster(life, context, cluster, { keep: options.keep, isWrong, reuseKey: options.reuse ? key : undefined });
  if (!reused) return cluster.boot(request);
  const { booted } = reused;
  await prepareWorkers(booted.workers.slice(0, workers).map((name) => booted.access.node(name, context.signal).shell));
  return booted;
}

/** One cluster's life: boot, set-up, specs, and removal. */
export function runKindCluster(context: KindContext, plan: ClusterPlan): Promise<void> {
  const { options, facts, signal, reportFolder } = context;
  const { target, image, specs, visitor } = plan;
  const lanes = visitor || options.lanes !== undefined ? plan.lanes : lanesBeside(plan.lanes);
  const recordSurface = options.surface && plan.number === 1;
  const { workers, sharedNodes } = visitor
    ? { workers: lanes, sharedNodes: 0 }
    : nodesFor(specs, { lanes, mostNodes: plan.lanes, recordSurface });
  const version = target.kubelet?.version ?? image.version;
  return new LifeCycle(context, target.id, plan.number).run(async (life) => {
    const processes = new ProcessPool(options, "kind");
    life.onEnd(() => processes.close());
    const { access, nodes } = await life.step("cluster-create", "is created", async () => {
      const layer = await workloadLayer(context, image);
      const { architecture } = facts;
      const registry = specs.some(({ requirements }) => requirements.needs.registry)
        ? { ...(await registryImage(context, image)), workloadLayer: layer, architecture }
        : undefined;
      const booted = await obtainCluster(life, context, plan, {
        workers,
        whileIdle: () => {
          processes.startAhead(workers);
          plan.onNodesUp?.();
        },
        prepareWorkers: async (shells) => {
          await Promise.all(shells.map(useHostsFolder));
          await loadWorkloadImage(shells, layer, architecture);
        },
      });
      const access = await KindAccess.open({ ...booted.access.address, registry });
      const names = booted.workers.slice(0, workers);
      const nodes = names.map((name) => access.node(name, signal));
      await settleAddOns(access.api(signal), { controlPlane: booted.controlPlanes[0] ?? "", workers: names });
      // The control plane gets it too, for a later run on the kept cluster with --kubeconfig.
      const others = booted.controlPlanes.map((name) => access.node(name, signal).shell);
      if (options.keep !== "never" || options.reuse) await loadWorkloadImage(others, layer, architecture);
      return { access, nodes };
    });
    const baseSettings = await equipWorkers(life, context, plan, nodes);
    const common = {
      cluster: access.address,
      namespacePrefix: `nodeproof-${randomBytes(4).toString("hex")}`,
      version: version.toString(),
      realTime: options.realTime,
      reportFolder,
    };
    const assignment = {
      target: target.id,
      specs,
      recordSurface,
      version,
      cgroup: facts.cgroupVersion,
      baseSettings,
      lanes,
      processes,
      neighbours: plan.neighbours,
    };
    const own: OwnNodes = {
      nodes: nodes.map(({ name }, index) => ({ ...common, node: name, ownNamespace: `lane-${index + 1}` })),
      sharedNodes,
      weigh: (node, count) => weighAsLanes(context, [node], count),
      repair: (node, onRestart) => restartNode(context, access, node, onRestart),
    };
    await (visitor ? visitor.visit(assignment, own) : new Dispatch(context, assignment).runOnOwnNodes(own));
  });
}
