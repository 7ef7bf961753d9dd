import { KubeletError } from "../base/errors.js";
import type { PlainObject } from "../base/objects.js";
import { compareConfig } from "../parse/config-compare.js";
import type { KubeletEndpoints } from "./endpoints.js";
import { readBaseline, writeSettings } from "./node-files.js";
import type { NodeShell } from "./node-shell.js";
import { untilServing } from "./readiness.js";
import { KubeletService } from "./service.js";
import { askedFields, type KubeletSettings } from "./settings.js";

const START_SECONDS = 90;

export interface ApplyOptions {
  /** Leaves the CPU and memory managers' state files in place. */
  keepState?: boolean;
  /** False when /configz is expected to differ from the file, as under a flag or a drop-in. */
  prove?: boolean;
}

/** Reconfigures and restarts one node's kubelet. */
export class KubeletControl {
  readonly service: KubeletService;
  readonly endpoints: KubeletEndpoints;
  private readonly shell: NodeShell;
  private readonly timeoutScale: number;

  constructor(shell: NodeShell, endpoints: KubeletEndpoints, timeoutScale: number) {
    this.shell = shell;
    this.endpoints = endpoints;
    this.timeoutScale = timeoutScale;
    this.service = new KubeletService(shell);
  }

  /** Starts the kubelet and waits until it serves. A crash loop is a KubeletRefusal. */
  async start(): Promise<void> {
    await this.untilServing(await this.service.start());
  }

  untilServing(since: string): Promise<void> {
    return untilServing(this, since, START_SECONDS * this.timeoutScale);
  }

  /** Restarts the kubelet with these settings over the ones that its node booted with, and returns its /configz. */
  async apply(settings: KubeletSettings, { keepState = false, prove = true }: ApplyOptions = {}): Promise<PlainObject> {
    const baseline = await readBaseline(this.shell);
    // Stopped first: a running kubelet would write its state files again.
    await this.service.stop();
    await writeSettings(this.shell, baseline, settings, keepState);
    await this.start();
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
