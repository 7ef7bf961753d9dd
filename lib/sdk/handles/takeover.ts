// What a new kubelet does with the pods that it finds running.
import { expect } from "chai";
import { nonEmptyLines } from "../../base/text.js";
import { isFinal } from "../../kube/statuses.js";
import { ignoring, NOT_FOUND } from "../../kube/api-error.js";
import type { KubeEvent, Pod } from "../../kube/objects.js";
import type { KubeletSettings } from "../../kubelet/settings.js";
import type { Restart, Takeover } from "../../model/sides.js";
import type { OwnNode } from "../../providers/provider.js";
import { eventually } from "../waits/waits.js";

/** At this verbosity every release logs, in each sync of a pod, which containers it has decided to stop and to start. */
const VERBOSITY = 3;
const DECISIONS = `journalctl --unit=kubelet --since="@$1" --output=cat --no-pager | grep computePodActions || true`;
/** A container's id is in the name of its cgroup, whatever the runtime and the driver. */
const LIVING = "cat /proc/[0-9]*/cgroup 2>/dev/null | grep --only-matching --extended-regexp '[0-9a-f]{64}' | sort -u";
const NUDGE = "nodeproof.test/takeover";
/** Events about a whole pod that explain the end of its containers. */
const POD_CAUSES = ["SandboxChanged", "Evicted", "Preempting"];
/** An event is sent in the background, and may be dropped. */
const EVENT_SECONDS = 10;

interface Running {
  pod: Pod;
  container: string;
  id: string;
}

function nameOf({ metadata }: Pod): string {
  return metadata?.name ?? "";
}

/** Of a static pod, whose identity it is. */
function hashOf({ metadata }: Pod): string | undefined {
  return metadata?.annotations?.["kubernetes.io/config.hash"];
}

/** The containers of such a pod are stopped outside its syncs, and so perhaps a moment later. */
function isDoomed(now: Pod, before: Pod): boolean {
  return isFinal(now) || hashOf(now) !== hashOf(before);
}

function runningIn(pod: Pod): Running[] {
  const { initContainerStatuses = [], containerStatuses = [], ephemeralContainerStatuses = [] } = pod.status ?? {};
  return [...initContainerStatuses, ...containerStatuses, ...ephemeralContainerStatuses]
    .filter(({ state }) => state?.running)
    .map(({ name, containerID = "" }) => ({ pod, container: name, id: containerID.replace(/^.*\/\//, "") }));
}

function eventKey({ metadata, count }: KubeEvent): string {
  return `${metadata.uid} ${count}`;
}

/** The running containers of a spec's namespace, from just before another kubelet starts. */
export class TakeoverWatch {
  private readonly node: OwnNode;
  private readonly namespace: string;
  private running: Running[] = [];
  private earlierEvents: Set<string> = new Set();

  private constructor(node: OwnNode, namespace: string) {
    this.node = node;
    this.namespace = namespace;
  }

  static async begin(node: OwnNode, namespace: string): Promise<TakeoverWatch> {
    const watch = new TakeoverWatch(node, namespace);
    const meant = (await watch.pods()).filter(({ metadata }) => !metadata?.deletionTimestamp).flatMap(runningIn);
    if (meant.length === 0) return watch;
    const living = await watch.living();
    watch.running = meant.filter(({ id }) => living.has(id));
    watch.earlierEvents = new Set((await watch.events()).map(eventKey));
    return watch;
  }

  /** What the new kubelet needs over these settings, so that its log shows its syncs. */
  logging({ flags = [], kubelet = {} }: KubeletSettings): KubeletSettings {
    const asked = Number(flags.findLast((flag) => flag.startsWith("--v="))?.slice("--v=".length));
    if (this.running.length === 0 || asked >= VERBOSITY) return {};
    return { flags: [`--v=${VERBOSITY}`], kubelet: kubelet.logging ? { logging: { verbosity: null } } : {} };
  }

  /** Waits until the kubelet that started at `since` has carried out a sync of each pod, and says what that ended. */
  async end(since: string): Promise<Takeover> {
    if (this.running.length === 0) return { running: 0, restarts: [] };
    await this.untilSynced(since);
    const [pods, living] = await Promise.all([this.pods(), this.living()]);
    const ended = this.running.flatMap((each) => {
      const now = pods.find((pod) => nameOf(pod) === nameOf(each.pod));
      return living.has(each.id) && !(now && isDoomed(now, each.pod)) ? [] : [{ ...each, pod: now ?? each.pod }];
    });
    return { running: this.running.length, restarts: ended.length > 0 ? await this.explained(ended) : [] };
  }

  /** A pod's syncs do not overlap, so its second decision shows that the first has been carried out. */
  private async untilSynced(since: string): Promise<void> {
    const { api, shell } = this.node;
    const earlier = new Map(this.running.map(({ pod }) => [nameOf(pod), pod]));
    const nudged = new Set<string>();
    const check = async (): Promise<void> => {
      const decisions = nonEmptyLines(await shell.sh(DECISIONS, since));
      const unsynced: string[] = [];
      const pods = await this.pods();
      for (const [name, before] of earlier) {
        const pod = pods.find((each) => nameOf(each) === name);
        // The mirror of a static pod that has a new hash is away for a moment.
        if (pod ? pod.metadata?.deletionTimestamp || isFinal(pod) : !hashOf(before)) continue;
        // Before 1.21 the log names a pod in the second way.
        const mentions = [`"${this.namespace}/${name}"`, `"${name}_${this.namespace}(`];
        const count = decisions.filter((line) => mentions.some((mention) => line.includes(mention))).length;
        if (count < 2) unsynced.push(name);
        if (!pod || count !== 1 || nudged.has(name)) continue;
        nudged.add(name);
        const mark = { metadata: { annotations: { [NUDGE]: since } } };
        await api.patch(`/api/v1/namespaces/${this.namespace}/pods/${name}`, mark).catch(ignoring(NOT_FOUND));
      }
      expect(unsynced.join(", "), "the pods that it has not synced").to.equal("");
    };
    await eventually("the new kubelet has synced each running pod", check, { within: 120 });
  }

  private async explained(ended: Running[]): Promise<Restart[]> {
    const giveUpAt = Date.now() + EVENT_SECONDS * 1000;
    return eventually("the kubelet has said why containers ended", async () => {
      const events = (await this.events()).filter((event) => !this.earlierEvents.has(eventKey(event)));
      const restarts = ended.map(({ pod, container }): Restart => {
        const own = events.filter(({ involvedObject }) => involvedObject.name === nameOf(pod));
        const event =
          own.find(({ reason = "" }) => POD_CAUSES.includes(reason)) ??
          own.find((each) => each.reason === "Killing" && each.involvedObject.fieldPath?.endsWith(`{${container}}`));
        const cause = (isFinal(pod) ? pod.status?.message : undefined) ?? event?.message;
        return { pod: nameOf(pod), container, cause, isFinal: isFinal(pod) || undefined };
      });
      if (Date.now() < giveUpAt) expect(restarts.filter(({ cause }) => !cause).length, "those left").to.equal(0);
      return restarts;
    });
  }

  private pods(): Promise<Pod[]> {
    const { api, name } = this.node;
    return api.list<Pod>(`/api/v1/namespaces/${this.namespace}/pods?fieldSelector=spec.nodeName%3D${name}`);
  }

  private events(): Promise<KubeEvent[]> {
    return this.node.api.list<KubeEvent>(`/api/v1/namespaces/${this.namespace}/events`);
  }

  private async living(): Promise<Set<string>> {
    return new Set(nonEmptyLines(await this.node.shell.sh(LIVING)));
  }
}
