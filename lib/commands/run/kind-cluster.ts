import { InputError, messageOf } from "../../base/errors.js";
import { redact } from "../../base/redact.js";
import { settleAddOns } from "../../providers/kind/add-ons.js";
import { Cluster, type BootedCluster } from "../../providers/kind/cluster.js";
import { withCgroupDriver, withKubeletFields, type KindConfig } from "../../providers/kind/kind-config.js";
import { loadWorkloadImage } from "../../providers/kind/node/provision.js";
import { useHostsFolder } from "../../providers/kind/node/runtime.js";
import { needsCgroupV1Consent } from "../../providers/kind/engine/capabilities.js";
import type { NodeImage } from "../../providers/kind/image/node-image.js";
import { registryImage, workloadLayer } from "../../providers/kind/image/support-images.js";
import type { RunContext } from "../../runner/context.js";
import { Dispatch, type Assignment } from "../../runner/schedule/dispatch.js";
import { equipWorkers } from "./equip.js";
import { bugsOf, readKnownBugs } from "../../runner/schedule/known-bugs.js";
import type { PlannedSpec } from "../../runner/plan/plan.js";
import { findReusable, reuseKeyOf } from "./reuse.js";
import { SpareProcesses } from "../../runner/lane-host/spare-processes.js";
import { runStep } from "../../runner/steps.js";
import type { PlannedTarget } from "../../providers/kind/target.js";
import { clusterConfig } from "../../config/user-settings.js";

/** The specs of one target that can share a control plane. */
export interface ClusterPlan {
  target: PlannedTarget;
  image: NodeImage;
  /** Counts the target's clusters, from 1. */
  number: number;
  gates: Record<string, boolean>;
  specs: PlannedSpec[];
  /** The most workers to boot. */
  lanes: number;
}

/** One cluster's life: boot, set-up, specs, and removal. */
export class ClusterRun {
  private readonly context: RunContext;
  private readonly plan: ClusterPlan;
  private readonly recordSurface: boolean;
  private readonly lanes: number;
  private readonly processes: SpareProcesses;
  private cluster: Cluster | undefined;
  private reuseKey: string | undefined;

  constructor(context: RunContext, plan: ClusterPlan) {
    const { options } = context;
    this.context = context;
    this.plan = plan;
    this.recordSurface = options.surface && plan.number === 1;
    this.lanes = Math.min(plan.lanes, plan.specs.length + Number(this.recordSurface) || 1);
    this.processes = new SpareProcesses(options.specFiles, this.lanes);
  }

  async run(): Promise<void> {
    const { options, facts, results, signal } = this.context;
    const { target, image, specs } = this.plan;
    const { recordSurface, processes } = this;
    let wentWrong = false;
    try {
      const workers = await this.setUp();
      const knownBugs = bugsOf(readKnownBugs(), target.kubelet?.version ?? image.version, facts.cgroupVersion);
      await new Dispatch(this.context, {
        target: target.id,
        specs,
        recordSurface,
        knownBugs,
        ...workers,
        processes,
      }).run();
    } catch (error) {
      wentWrong = true;
      if (error instanceof InputError) throw error;
      if (!signal.aborted) results.settleRest(specs, notRun(error));
    } finally {
      processes.killRest();
      const wanted = options.keep === "always" || (options.keep === "failed" && (wentWrong || results.anyWrong(specs)));
      const reusable = options.reuse && !wentWrong;
      await this.finish(!signal.aborted && (wanted || reusable), reusable);
    }
  }

  private step<T>(id: string, title: string, work: () => Promise<T>): Promise<T> {
    const { target, number } = this.plan;
    const { emit, reportFolder } = this.context;
    const [idEnd, titleEnd] = number === 1 ? ["", ""] : [`-${number}`, ` (cluster ${number})`];
    const folder = { reportFolder, path: `artifacts/${target.id}/${id}${idEnd}` };
    const evidence = async (): Promise<string[]> => (await this.cluster?.saveBootEvidence(folder)) ?? [];
    return runStep(emit, { id: id + idEnd, target: target.id, title: title + titleEnd, evidence }, work);
  }

  private async setUp(): Promise<Pick<Assignment, "setups" | "baseSettings">> {
    const { options, facts, signal, reportFolder } = this.context;
    const { target, image, specs } = this.plan;
    const { architecture } = facts;
    const { access, controlPlane, nodes, registry } = await this.step("cluster-create", "is created", async () => {
      const layer = await workloadLayer(this.context, image);
      const wantsRegistry = specs.some(({ requirements }) => requirements.needs.registry);
      const source = wantsRegistry
        ? { ...(await registryImage(this.context, image)), workloadLayer: layer, architecture }
        : undefined;
      const { access, controlPlanes, workers } = await this.boot();
      const controlPlane = controlPlanes[0] ?? "";
      const names = workers.slice(0, this.lanes);
      const nodes = names.map((name) => access.node(name, signal));
      const containers = nodes.map(({ container }) => container);
      await settleAddOns(access.api(signal), { controlPlane, workers: names }, options.timeoutScale);
      await Promise.all(containers.map(useHostsFolder));
      await loadWorkloadImage(containers, layer, architecture);
      return { access, controlPlane, nodes, registry: source };
    });
    const baseSettings = await equipWorkers(this.context, this.plan, nodes, this.step.bind(this));
    const setups = nodes.map(({ container }, index) => ({
      cluster: access.address,
      node: container.name,
      controlPlane,
      namespace: `lane-${index + 1}`,
      version: (target.kubelet?.version ?? image.version).toString(),
      registry,
      pace: { realTime: options.realTime, timeoutScale: options.timeoutScale },
      reportFolder,
    }));
    return { setups, baseSettings };
  }

  private kindConfig(): KindConfig {
    const { options, facts, userFields } = this.context;
    const { target, image, gates } = this.plan;
    let config = clusterConfig(options.kindConfig, this.lanes, gates);
    const { cgroupDriver } = userFields;
    if (cgroupDriver === "cgroupfs" || cgroupDriver === "systemd")
      config = withCgroupDriver(config, cgroupDriver, image);
    // The boot allows for the image's kubelet, which a given one may be newer than.
    const lacksConsent = needsCgroupV1Consent(target.version, facts) && !needsCgroupV1Consent(image.version, facts);
    return lacksConsent ? withKubeletFields(config, { failCgroupV1: false }) : config;
  }

  private async boot(): Promise<BootedCluster> {
    const { options, facts } = this.context;
    const { target, image } = this.plan;
    const request = { image, facts, config: this.kindConfig(), onControlPlaneStarting: () => this.processes.startAhead() };
    // Another --runtime may not replace each program that this one did.
    this.reuseKey = reuseKeyOf(request, target.kubelet !== undefined) + (options.runtime?.sha256 ?? "");
    if (options.reuse) this.processes.startAhead();
    const reused = options.reuse ? await findReusable(this.context, this.reuseKey, this.lanes) : undefined;
    this.cluster = reused?.cluster ?? (await Cluster.claim(this.context, options.timeoutScale));
    return reused?.booted ?? this.cluster.boot(request);
  }

  private async finish(keep: boolean, reusable: boolean): Promise<void> {
    const { cluster } = this;
    if (!cluster) return;
    if (keep) return cluster.keep(reusable ? this.reuseKey : undefined);
    // The step has reported its error, and other clusters can still run.
    await this.step("cluster-delete", "is removed", () => cluster.remove()).catch(() => undefined);
  }
}

export function notRun(error: unknown): { outcome: "error"; problem: { message: string } } {
  return {
    outcome: "error",
    problem: { message: `not run, because set-up failed: ${redact(messageOf(error)).split("\n")[0]}` },
  };
}
