import { expect } from "chai";
import { KubeletError } from "../../base/errors.js";
import type { ApplyOptions, KubeletControl } from "../../kubelet/control.js";
import type { Pod } from "../../kube/objects.js";
import { KubeletRefusal } from "../../kubelet/readiness.js";
import { layerSettings, type KubeletSettings } from "../../kubelet/settings.js";
import type { SpecScope } from "../declare/scope.js";
import { eventually } from "../waits/waits.js";

/** The kubelet of a spec's node. Whatever a spec does to it is undone before the next. */
export class TestKubelet {
  private readonly control: KubeletControl;
  private readonly scope: SpecScope;
  private readonly settings: KubeletSettings;
  private readonly since: string;

  constructor(control: KubeletControl, scope: SpecScope, settings: KubeletSettings, since: string) {
    this.control = control;
    this.scope = scope;
    this.settings = settings;
    this.since = since;
  }

  stop(): Promise<void> {
    this.touch("the kubelet stops");
    return this.control.service.stop();
  }

  /** Starts it and waits until it serves. */
  async start(): Promise<void> {
    this.touch("the kubelet starts");
    await this.control.start();
    await this.untilPodsAreKnown();
  }

  /** Restarts it, leaving its configuration and state files as they are. */
  async restart(): Promise<void> {
    await this.stop();
    await this.start();
  }

  /** Restarts it with these settings over the spec's own, in place of those of any earlier call, and proves them. */
  async reconfigure(settings: KubeletSettings, options?: ApplyOptions): Promise<void> {
    this.touch("the kubelet restarts with new settings");
    await this.control.apply(layerSettings(this.settings, settings), options);
    await this.untilPodsAreKnown();
  }

  /** Asserts that it will not start with these settings, and returns its own last error. */
  async refusal(settings: KubeletSettings, options?: ApplyOptions): Promise<string> {
    try {
      await this.reconfigure(settings, { ...options, prove: false });
    } catch (error) {
      if (error instanceof KubeletRefusal) return error.words;
      throw error;
    }
    throw new KubeletError(`expected the kubelet to refuse ${JSON.stringify(settings)}, but it started`);
  }

  /** Its log since the spec began. */
  journal(): Promise<string> {
    return this.control.service.journal(this.since);
  }

  /** A new kubelet serves before it has heard of its pods, and refuses an exec in them until it has. */
  private async untilPodsAreKnown(): Promise<void> {
    if (this.scope.podUids.size === 0) return;
    const { endpoints } = this.control;
    await eventually("the kubelet knows its pods again", async () => {
      const bound = await endpoints.api.list<Pod>(`/api/v1/pods?fieldSelector=spec.nodeName%3D${endpoints.name}`);
      const known = await endpoints.text("/pods");
      const unknown = bound.filter(
        ({ metadata: { uid = "" } = {} }) => this.scope.podUids.has(uid) && !known.includes(uid),
      );
      expect(unknown.map(({ metadata }) => metadata?.name).join(), "the unknown pods").to.equal("");
    });
  }

  private touch(activity: string): void {
    this.scope.touchedKubelet = true;
    this.scope.showActivity(activity);
  }
}
