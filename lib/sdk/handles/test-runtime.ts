import { KubeletService, signalUnit, THAW_ORPHANS } from "../../kubelet/service.js";
import type { OwnNode } from "../../providers/provider.js";
import type { Grant } from "../declare/grant.js";
import type { SpecScope } from "../declare/scope.js";

const START = `${THAW_ORPHANS}; systemctl start containerd`;

/** The container runtime of a spec's node. Its containers run on while it is away. It is restored after the spec. */
export class TestRuntime {
  private readonly grant: Grant;
  private readonly scope: SpecScope;
  private readonly since: string;
  private isTouched = false;

  constructor(grant: Grant, scope: SpecScope, since: string) {
    this.grant = grant;
    this.scope = scope;
    this.since = since;
  }

  async stop(): Promise<void> {
    const { shell } = this.touch("stop", "the runtime stops");
    await signalUnit(shell, "containerd", "CONT");
    await shell.sh("systemctl stop containerd");
  }

  /** Starts it, and waits until the kubelet serves on it, unless the spec has stopped the kubelet. */
  async start(): Promise<void> {
    const { shell, control } = this.touch("start", "the runtime starts");
    await shell.sh(START);
    if ((await shell.exec(["systemctl", "is-active", "kubelet"])).exitCode === 0)
      await control.untilServing(await control.service.now(), { reachable: !this.scope.isCutOff() });
  }

  async restart(): Promise<void> {
    await this.stop();
    await this.start();
  }

  /** Ends it by SIGKILL, and starts it again. */
  async kill(): Promise<void> {
    const { shell } = this.touch("kill", "the runtime is killed");
    const at = await signalUnit(shell, "containerd", "KILL");
    if (at) this.scope.kills.push({ unit: "containerd", at });
    await this.restart();
  }

  /** Halts it by SIGSTOP, so that the kubelet's calls hang until `thaw`. */
  async freeze(): Promise<void> {
    await signalUnit(this.touch("freeze", "the runtime is frozen").shell, "containerd", "STOP");
  }

  async thaw(): Promise<void> {
    await signalUnit(this.touch("thaw", "the runtime goes on").shell, "containerd", "CONT");
  }

  /** Its log since the spec began. */
  async journal(): Promise<string> {
    return new KubeletService(this.grant.shell("node.runtime.journal()")).journal(this.since, "containerd");
  }

  private touch(method: string, activity: string): OwnNode {
    const node = this.grant.ownNode(`node.runtime.${method}()`);
    if (!this.isTouched) {
      this.scope.undo.push(async () => {
        await signalUnit(node.shell, "containerd", "CONT");
        await node.shell.sh(START);
      });
    }
    this.isTouched = this.scope.touchedKubelet = true;
    this.scope.showActivity(activity);
    return node;
  }
}
