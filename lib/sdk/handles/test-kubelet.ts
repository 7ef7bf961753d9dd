import { expect } from "chai";
import { KubeletError } from "../../base/errors.js";
import type { Preparation } from "./preparation.js";
import type { ApplyOptions } from "../../kubelet/control.js";
import type { Pod } from "../../kube/objects.js";
import { assertProgramsRun } from "../../kubelet/programs.js";
import { KubeletRefusal, type StartOptions } from "../../kubelet/readiness.js";
import { KubeletService, signalUnit } from "../../kubelet/service.js";
import { layerSettings, type KubeletSettings } from "../../kubelet/settings.js";
import type { Takeover } from "../../model/sides.js";
import type { OwnNode } from "../../providers/provider.js";
import type { Grant } from "../declare/grant.js";
import type { SpecScope } from "../declare/scope.js";
import { eventually } from "../waits/waits.js";
import type { Side, StagedSides } from "./sides.js";
import { TakeoverWatch } from "./takeover.js";

/** The kubelet of a spec's node. Whatever a spec does to it is undone before the next. */
export class TestKubelet {
  private readonly grant: Grant;
  private readonly scope: SpecScope;
  private readonly namespace: string;
  private readonly sides: StagedSides | undefined;
  /** The spec's own, on the side that is in place. */
  private settings: KubeletSettings;
  /** The folders of the side that is in place, and of a binary that the spec has put over it. */
  private programs: { side: string[]; own: string[] };
  private readonly since: string;

  constructor(grant: Grant, scope: SpecScope, { namespace, settings, since, sides }: Preparation) {
    this.namespace = namespace;
    this.sides = sides;
    this.programs = { side: sides ? [sides.baseline.programs] : [], own: [] };
    this.grant = grant;
    this.scope = scope;
    this.settings = settings;
    this.since = since;
  }

  async stop(): Promise<void> {
    await this.touch("stop", "the kubelet stops").control.service.stop();
  }

  /** Starts it and waits until it serves. */
  async start(options?: StartOptions): Promise<void> {
    const reachable = options?.reachable ?? !this.scope.isCutOff();
    await this.touch("start", "the kubelet starts").control.start({ reachable });
    if (reachable) await this.untilPodsAreKnown();
  }

  /** Restarts it, leaving its configuration and state files as they are. */
  async restart(): Promise<void> {
    await this.stop();
    await this.start();
  }

  /** Ends it by SIGKILL, which leaves it no time to finish anything, and starts it again. */
  async kill(): Promise<void> {
    const { shell } = this.touch("kill", "the kubelet is killed");
    const at = await signalUnit(shell, "kubelet", "KILL");
    if (at) this.scope.kills.push({ unit: "kubelet", at });
    await this.restart();
  }

  /** Halts it by SIGSTOP, wherever it is, until `thaw` or `kill`. */
  async freeze(): Promise<void> {
    await signalUnit(this.touch("freeze", "the kubelet is frozen").shell, "kubelet", "STOP");
  }

  async thaw(): Promise<void> {
    await signalUnit(this.touch("thaw", "the kubelet goes on").shell, "kubelet", "CONT");
  }

  /** Restarts it with these settings over the spec's own, in place of those of any earlier call, and proves them. */
  async reconfigure(settings: KubeletSettings, options?: ApplyOptions): Promise<void> {
    const { control } = this.touch("reconfigure", "the kubelet restarts with new settings");
    const detours = [...this.scope.detours.values()].map((detour) => detour.settings);
    const reachable = options?.reachable ?? !this.scope.isCutOff();
    this.scope.reconfigured = { settings, options };
    const given = layerSettings(this.scope.alterSettings(layerSettings(this.settings, settings)), ...detours);
    this.scope.isReconfiguring = true;
    await control
      .apply(given, { ...options, reachable }, Object.values(this.programs).flat())
      .finally(() => (this.scope.isReconfiguring = false));
    if (reachable) await this.untilPodsAreKnown();
  }

  /**
   * Restarts it as another kubelet: one of `node.sides` with its runtime and config, the binary at a local path, or with
   * no argument the one that the spec began with. It has the spec's settings, and by default the state files as they are.
   * This waits until it has synced each running pod of the spec, and tells which containers did not outlast that.
   */
  async replace(other?: Side | string, { keepState = true, prove }: ApplyOptions = {}): Promise<Takeover> {
    const node = this.touch("replace", "another kubelet takes over");
    const isBinary = typeof other === "string";
    const by = isBinary ? undefined : other === undefined ? this.sides && "baseline" : other.name;
    const side = by === "baseline" || by === "candidate" ? this.sides?.[by] : undefined;
    if (!side && !isBinary && other !== undefined)
      throw new TypeError("node.kubelet.replace() takes one of node.sides, or the path of a binary");
    const own = isBinary ? [await node.stageKubelet(other)] : [];
    this.programs = { side: side ? [side.programs] : this.programs.side, own };
    this.settings = side?.settings ?? this.settings;

    const watch = await TakeoverWatch.begin(node, this.namespace);
    await this.reconfigure(watch.logging(this.settings), { keepState, prove });
    await assertProgramsRun(node.shell, Object.values(this.programs).flat());
    const takeover = { by, ...(await watch.end(node.control.starts.at(-1)!.at)) };
    if (takeover.running > 0) this.scope.takeovers.push(takeover);
    return takeover;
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
  async journal(): Promise<string> {
    return new KubeletService(this.grant.shell("node.kubelet.journal()")).journal(this.since);
  }

  /** A new kubelet serves before it has heard of its pods, and refuses an exec in them until it has. */
  private async untilPodsAreKnown(): Promise<void> {
    if (this.scope.podUids.size === 0) return;
    const { endpoints } = this.grant.node;
    await eventually("the kubelet knows its pods again", async () => {
      const bound = await endpoints.api.list<Pod>(`/api/v1/pods?fieldSelector=spec.nodeName%3D${endpoints.name}`);
      const known = await endpoints.text("/pods");
      const unknown = bound.filter(
        ({ metadata: { uid = "" } = {} }) => this.scope.podUids.has(uid) && !known.includes(uid),
      );
      expect(unknown.map(({ metadata }) => metadata?.name).join(), "the unknown pods").to.equal("");
    });
  }

  private touch(method: string, activity: string): OwnNode {
    const node = this.grant.ownNode(`node.kubelet.${method}()`);
    this.scope.touchedKubelet = true;
    this.scope.showActivity(activity);
    return node;
  }
}
