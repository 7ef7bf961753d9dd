import { KubeletError, type HostError } from "../base/errors.js";
import type { PlainObject } from "../base/objects.js";
import { compareConfig } from "../parse/config-compare.js";
import type { AskedFor } from "./crashes.js";
import type { KubeletEndpoints } from "./endpoints.js";
import { readBaseline, writeSettings } from "./node-files.js";
import type { NodeShell } from "./node-shell.js";
import { usePrograms } from "./programs.js";
import { CRASH_LOOP, KubeletRefusal, untilServing, type StartOptions } from "./readiness.js";
import { KubeletService } from "./service.js";
import { askedFields, type KubeletSettings } from "./settings.js";

/** A pod that keeps crashing may happen to run. It counts if it last started this shortly before the kubelet. */
const RECENT_SECONDS = 60;

/** Finds the control plane's pods that have ended at least this often, and are down or started after the moment. */
export type FindControlPlaneFault = (criteria: { endings: number; since: number }) => Promise<HostError | undefined>;

export interface ApplyOptions extends StartOptions {
  /** Leaves the CPU and memory managers' state files in place. */
  keepState?: boolean;
  /** False when /configz is expected to differ from the file, as under a flag or a drop-in. */
  prove?: boolean;
}

/** Reconfigures and restarts one node's kubelet. */
export class KubeletControl {
  readonly service: KubeletService;
  readonly endpoints: KubeletEndpoints;
  readonly controlPlaneFault: FindControlPlaneFault;
  readonly starts: AskedFor["starts"] = [];
  private readonly shell: NodeShell;

  constructor(shell: NodeShell, endpoints: KubeletEndpoints, controlPlaneFault: FindControlPlaneFault) {
    this.controlPlaneFault = controlPlaneFault;
    this.shell = shell;
    this.endpoints = endpoints;
    this.service = new KubeletService(shell);
  }

  /** Starts the kubelet and waits until it serves. A crash loop is a KubeletRefusal. */
  start(options?: StartOptions): Promise<void> {
    // cAdvisor tries once, for 2 s, to reach containerd. A kubelet that is starved then never names a container.
    return this.shell.favoured(async () => {
      const start = { at: await this.service.start(), refused: false };
      this.starts.push(start);
      await this.untilServing(start.at, options).catch((error: unknown) => {
        start.refused = error instanceof KubeletRefusal;
        throw error;
      });
    });
  }

  /** A kubelet cannot serve, and may exit, while the API server keeps crashing. That is not its fault. */
  async untilServing(since: string, options?: StartOptions): Promise<void> {
    try {
      await untilServing(this, since, options);
    } catch (error) {
      const criteria = { endings: CRASH_LOOP, since: Number(since) - RECENT_SECONDS };
      throw (await this.controlPlaneFault(criteria).catch(() => undefined)) ?? error;
    }
  }

  /**
   * Restarts the kubelet with these settings over the ones that its node booted with, and returns its /configz. The node
   * then runs its own kubelet and runtime, but for those in the folders of `programs`.
   */
  async apply(settings: KubeletSettings, options: ApplyOptions = {}, programs: string[] = []): Promise<PlainObject> {
    const { keepState = false, prove = true, reachable = true } = options;
    const baseline = await readBaseline(this.shell);
    // Stopped first: a running kubelet would write its state files again.
    await this.service.stop();
    await writeSettings(this.shell, baseline, settings, keepState);
    await usePrograms(this.shell, programs, keepState);
    await this.start({ reachable });
    if (!reachable) return {};
    const effective = await this.endpoints.configz();
    const ignored = prove ? compareConfig(askedFields(settings), effective).filter(({ matches }) => !matches) : [];
    if (ignored.length === 0) return effective;
    const lines = ignored.map(
      (setting) =>
        `${setting.path.join(".")} is ${JSON.stringify(setting.effective)}, not ${JSON.stringify(setting.asked)}`,
    );
    throw new KubeletError(`/configz does not show the configuration that the kubelet was given: ${lines.join("; ")}`);
  }
}
