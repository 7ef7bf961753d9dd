import { restoreNode } from "../../kubelet/restore.js";
import type { LiveCluster, Provider, Pulses, Steps } from "../life.js";
import { KindAccess } from "./access.js";
import { settleAddOns } from "./add-ons.js";
import { Cluster, type BootedCluster, type BootRequest } from "./cluster.js";
import type { EngineFacts } from "./engine/engine.js";
import { holdCluster, type ClusterFate } from "./fate.js";
import type { ImageContext } from "./image/store.js";
import { registryImage, workloadLayer } from "./image/support-images.js";
import { weighAsLanes } from "./node/cpu-shares.js";
import { loadWorkloadImage } from "./node/provision.js";
import { useHostsFolder } from "./node/runtime.js";
import type { KindNodeAccess } from "./node/node-container.js";
import { kindPulses } from "./pulses.js";
import { restartNode } from "./repair.js";
import { findReusable } from "./reuse.js";

export interface KindRequest extends Pick<BootRequest, "image" | "config"> {
  workers: number;
  hasRegistry: boolean;
  fate: ClusterFate;
}

export interface KindCluster extends LiveCluster {
  nodes: KindNodeAccess[];
}

/** Boots a cluster with kind, or takes over one that an earlier run has kept. */
export class KindProvider implements Provider<KindCluster> {
  readonly name = "kind";
  readonly pulses: Pulses;
  private readonly context: ImageContext & { facts: EngineFacts };
  private readonly request: KindRequest;
  private cluster: Cluster | undefined;

  constructor(context: KindProvider["context"], request: KindRequest) {
    this.context = context;
    this.request = request;
    this.pulses = kindPulses(context.engine);
  }

  provision(steps: Steps, onNodesUp: (nodes: string[]) => void): Promise<KindCluster> {
    holdCluster(steps, this.context.signal, () => this.cluster, this.request.fate);
    return steps.step("cluster-create", "is created", () => this.create(onNodesUp));
  }

  private async create(onNodesUp: (nodes: string[]) => void): Promise<KindCluster> {
    const { context } = this;
    const { signal, facts } = context;
    const { image, workers, hasRegistry, fate } = this.request;
    const { architecture } = facts;
    const layer = await workloadLayer(context, image);
    const registry = hasRegistry
      ? { ...(await registryImage(context, image)), workloadLayer: layer, architecture }
      : undefined;
    const booted = await this.obtain(onNodesUp, async (shells) => {
      await Promise.all(shells.map(useHostsFolder));
      await loadWorkloadImage(shells, layer, architecture);
    });
    const { controlPlanes } = booted;
    const access = await KindAccess.open({ ...booted.access.address, registry });
    const names = booted.workers.slice(0, workers);
    await settleAddOns(access.api(signal), { controlPlane: controlPlanes[0] ?? "", workers: names });
    // The control plane gets it too, for a later run on the kept cluster with --kubeconfig.
    const others = controlPlanes.map((name) => access.node(name, signal).shell);
    if (fate.keep !== "never" || fate.reuseKey) await loadWorkloadImage(others, layer, architecture);
    return {
      address: access.address,
      controlPlanes,
      workers: names,
      nodes: names.map((name) => access.node(name, signal)),
      controls: {
        weigh: (node, lanes) => weighAsLanes(context, [node], lanes),
        repair: (node, onRestart) => restartNode(context, access, node, onRestart),
      },
    };
  }

  private async obtain(
    onNodesUp: (nodes: string[]) => void,
    prepareWorkers: Required<BootRequest>["prepareWorkers"],
  ): Promise<BootedCluster> {
    const { context } = this;
    const { image, config, workers, fate } = this.request;
    const reused =
      this.cluster || fate.reuseKey === undefined ? undefined : await findReusable(context, fate.reuseKey, workers);
    if (reused) {
      const { booted } = reused;
      const used = booted.workers.slice(0, workers);
      this.cluster = reused.cluster;
      onNodesUp([...booted.controlPlanes, ...used]);
      await Promise.all(booted.workers.map((name) => restoreNode(booted.access.node(name, context.signal))));
      await prepareWorkers(used.map((name) => booted.access.node(name, context.signal).shell));
      return booted;
    }
    this.cluster ??= await Cluster.claim(context);
    return this.cluster.boot({ image, config, facts: context.facts, onNodesUp, prepareWorkers });
  }
}
