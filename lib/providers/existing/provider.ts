import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { firstOf, sharedController } from "../../base/abort.js";
import { pace } from "../../base/pace.js";
import { isKubeletDenial, isRefusedForGood } from "../../kube/api-error.js";
import { withQuery } from "../../kube/api.js";
import type { Pod } from "../../kube/objects.js";
import type { Workload } from "../../model/workload.js";
import type { HostFacts } from "../host-facts.js";
import type { LiveCluster, Provider, Pulses, Steps } from "../life.js";
import { ExistingAccess, type ExistingAddress } from "./access.js";
import { pulsePod, runHelperPod } from "./helper-pods.js";
import type { ExistingRun } from "./run.js";
import type { ExistingTarget } from "./target.js";

const FIRST_BEAT_SECONDS = 90;

export interface ExistingNode extends LiveCluster {
  host: HostFacts;
  workload: Workload;
  cgroupDriver: string;
}

export interface NodeRequest {
  target: ExistingTarget;
  needsShell: boolean;
  hasPulse: boolean;
  /** Is aborted when no spec can run on the node any more. */
  lost: AbortController;
  warn: (text: string) => void;
  /** Does work without which no spec can run, and gives nothing if the cluster forbids it. */
  unlessForbidden: <T>(work: () => Promise<T>) => Promise<T | undefined>;
}

/** Readies one node of the user's cluster for specs, with pods that are removed afterwards. */
export class ExistingProvider implements Provider<ExistingNode> {
  readonly name = "existing";
  /** The beats come through the kubelet, whose silence is no stall of the node. */
  readonly pulses: Pulses = { isDirect: false, of: (node, signal) => this.pulse(node, signal) };
  private readonly run: ExistingRun;
  private readonly request: NodeRequest;
  private workload: Workload | undefined;
  private pulsePath: string | undefined;
  /** Is aborted by the first beat, or once none is to be expected. */
  private readonly heard: AbortController = sharedController();

  constructor(run: ExistingRun, request: NodeRequest) {
    this.run = run;
    this.request = request;
  }

  async provision(steps: Steps, onNodesUp: (nodes: string[]) => void): Promise<ExistingNode | undefined> {
    const { run } = this;
    const { target, needsShell, hasPulse, unlessForbidden, lost } = this.request;
    const probed = await steps.step("workload", "can run the workload", async () => {
      await this.watch(steps);
      return unlessForbidden(() => run.probe(target, lost.signal));
    });
    if (!probed) return undefined;
    this.workload = probed.workload;
    steps.onEnd(() => this.stopPulse());
    onNodesUp(hasPulse ? [target.id] : []);
    const start = (): Promise<ExistingAddress> => run.startHostShell(target, probed.workload, lost.signal);
    const withShell = needsShell ? await start() : undefined;
    if (withShell?.whyNoShell)
      this.request.warn(`${target.id} gives no shell, so the specs that need one are skipped: ${withShell.whyNoShell}`);
    if (withShell) steps.onEnd(() => lost.signal.aborted || run.stopHostShell(withShell, target));
    // What went wrong before the first beat could not be put down to a starved node.
    const waited = firstOf(this.heard.signal, lost.signal);
    if (hasPulse) await sleep(pace.ms(FIRST_BEAT_SECONDS), undefined, { signal: waited }).catch(() => undefined);
    return { ...probed, address: withShell ?? run.address, controlPlanes: [], workers: [target.id] };
  }

  private async watch(steps: Steps): Promise<void> {
    const { target, lost, warn } = this.request;
    const watch = await this.run.watch(target, lost);
    if (!watch.seesRestarts)
      warn(`the metrics of the kubelet on ${target.id} cannot be read, so a crash of it may go unseen`);
    steps.onEnd(() => lost.signal.aborted && this.run.abandon(target));
    steps.onEnd(() => steps.step("kubelet-watch", "keeps its kubelet running", () => watch.stop()));
  }

  /** A node that cannot have a pulse is paced by its pods' starts alone. */
  private async *pulse(node: string, signal: AbortSignal): AsyncGenerator<string> {
    const { api } = (await ExistingAccess.open(this.run.address)).node(node, signal);
    const { name: namespace } = this.run.address.run;
    const giveUp = (): Promise<unknown> => {
      this.heard.abort();
      return signal.aborted ? Promise.resolve() : once(signal, "abort");
    };
    if (!this.pulsePath || (await api.find<Pod>(this.pulsePath))?.status?.phase !== "Running") {
      const pod = await runHelperPod(api, namespace, pulsePod(node, this.workload!), "Running").catch(() => undefined);
      if (!pod) return void (await giveUp());
      this.pulsePath = `/api/v1/namespaces/${namespace}/pods/${pod.metadata?.name}`;
    }
    try {
      const path = withQuery(`${this.pulsePath}/log`, { container: "pulse", follow: true, tailLines: 1 });
      for await (const line of api.lines(path)) {
        yield line;
        this.heard.abort();
      }
    } catch (error) {
      if (isRefusedForGood(error) || isKubeletDenial(error)) await giveUp();
    } finally {
      this.heard.abort();
    }
  }

  /** The end of the run removes it in any case, with its namespace. */
  private async stopPulse(): Promise<void> {
    const { api } = (await ExistingAccess.open(this.run.address)).node("", sharedController().signal);
    if (this.pulsePath) await api.delete(this.pulsePath, 1).catch(() => undefined);
  }
}
