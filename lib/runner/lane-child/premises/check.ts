// The one place that decides whether what a spec saw on somebody else's node says anything about its kubelet.
import { messageOf } from "../../../base/errors.js";
import { groupBy, type PlainObject } from "../../../base/objects.js";
import { someOf } from "../../../base/text.js";
import { ApiError, policyRefusal } from "../../../kube/api-error.js";
import type { Pod, StoredObject } from "../../../kube/objects.js";
import type { Change } from "../../../kube/watch.js";
import type { NodeAccess } from "../../../providers/provider.js";
import { NoRoom, UnmetPremise } from "../../../sdk/declare/failures.js";
import type { Requirements } from "../../../sdk/declare/requirements.js";
import { describeChange, isAddition, type PodChange } from "../../../sdk/premises/pod-changes.js";
import type { ChangedPod, PodPremises } from "../../../sdk/premises/pod-premises.js";
import { changesInTheWay } from "./effects.js";
import { lackFor, lackForResize, wasTurnedOut } from "./room.js";
import { closedGates, unmetSetting } from "./settings.js";

const INVALID = 422;
/** The LimitRanger plugin puts this on each pod that it has changed. */
const LIMITED = "kubernetes.io/limit-ranger";

export interface CheckedSpec {
  requirements: Requirements[];
  namespace: string;
  /** Undefined if it may not be read. */
  configz: PlainObject | undefined;
  pods: PodPremises;
  /** Gives the node for a few requests, also after the spec has ended. */
  node: () => NodeAccess;
  /** Ends the spec at once. */
  stop: (reason: UnmetPremise) => void;
}

/** Whether a pod has a field that the API server names, such as "spec.containers[0].resources.limits[cpu]". */
function has(pod: Pod, field: string): boolean {
  const keys = [...field.matchAll(/\[([^\]]*)\]|[^.[]+/g)].map(([word, inBrackets]) => inBrackets ?? word);
  return keys.reduce((value: unknown, key): unknown => Reflect.get(Object(value) as object, key), pod) !== undefined;
}

/** Checks the premises of one spec: the kubelet's settings, its pods as it sent them, and room for them. */
export class PremiseCheck {
  private readonly spec: CheckedSpec;
  private readonly lastStates: Map<string, Pod> = new Map();
  /** Room is looked at as soon as a pod is turned out, while the node still is as it was. */
  private readonly lacks: Map<string, Promise<string | undefined>> = new Map();
  private isJudged = false;

  constructor(spec: CheckedSpec) {
    this.spec = spec;
    spec.pods.declared = spec.requirements.flatMap(({ assumes }) => assumes?.pod ?? []);
  }

  /** Throws if the spec is not for this kubelet. */
  beforeSpec(): void {
    const { requirements, configz } = this.spec;
    const unmet = configz && unmetSetting(requirements, configz);
    if (unmet) throw new UnmetPremise(unmet, "host");
  }

  /** Passes on the changes of a watch on the spec's pods, and learns from them. */
  async *observing(changes: AsyncIterable<Change<Pod>>): AsyncGenerator<Change<Pod>> {
    for await (const change of changes) {
      this.observe(change.object);
      yield change;
    }
  }

  /** The premise without which no outcome of the spec counts, not even a pass, if one is broken. */
  async broken(): Promise<UnmetPremise | undefined> {
    const { pods, namespace, node } = this.spec;
    this.isJudged = true;
    // The watch may be behind, or forbidden.
    const left = node().api.list<Pod>(`/api/v1/namespaces/${namespace}/pods`);
    for (const pod of await left.catch(() => [])) this.observe(pod);
    if (pods.broken)
      return new UnmetPremise(`relies on its pod as it sent it, and ${await this.deeds([pods.broken])}`, "cluster");
    const lack = (await Promise.all(this.lacks.values())).find(Boolean);
    return lack ? new NoRoom(lack) : undefined;
  }

  /** The cause of a spec's error: a premise, or else the error itself. */
  async causeOf(error: unknown): Promise<unknown> {
    return (await this.broken()) ?? (await this.refusalBehind(error)) ?? (await this.hindrance()) ?? error;
  }

  /** What was unusual around a spec that has failed, and does not excuse it. */
  async remarks(): Promise<string[]> {
    const { requirements, configz = {}, pods } = this.spec;
    const deeds = await this.deeds([...pods.changed.values()]);
    return [
      ...closedGates(requirements, configz).map((gate) => `This kubelet has the feature gate ${gate} off.`),
      ...(deeds ? [`In its pods, ${deeds}. The spec is not known to rely on that: see \`assumes\` in the guide.`] : []),
    ];
  }

  private observe(pod: Pod): void {
    const uid = pod.metadata?.uid ?? "";
    this.lastStates.set(uid, pod);
    if (this.lacks.has(uid) || !wasTurnedOut(pod)) return;
    const lack = lackFor(this.spec.node(), pod).catch(() => pod.status?.reason);
    this.lacks.set(uid, lack);
    void lack.then((what) => what && !this.isJudged && this.spec.stop(new NoRoom(what)));
  }

  /** A spec may have caught the refusal of its pod, and then failed because it is not the one that it expected. */
  private async refusalBehind(failure: unknown): Promise<UnmetPremise | undefined> {
    for (const { error, sent } of this.spec.pods.refusals) {
      if (!(error instanceof ApiError) || !error.words || !messageOf(failure).includes(error.words)) continue;
      if (policyRefusal(error)) return new UnmetPremise(`the cluster forbids it: ${error.words}`, "cluster");
      const faults = error.status === INVALID ? (error.body?.details?.causes ?? []) : [];
      const ranges = faults.some(({ field = "" }) => /\.resources\b/.test(field))
        ? await this.limitRanges()
        : undefined;
      const isAdded = faults.some(({ field = "", reason }) => reason !== "FieldValueRequired" && !has(sent, field));
      const cause = ranges ?? (isAdded ? "what admission adds" : undefined);
      if (cause) return new UnmetPremise(`${cause} makes its pod invalid: ${error.words}`, "cluster");
    }
    return undefined;
  }

  /** What the last states of the pods show to have kept the spec from passing. */
  private async hindrance(): Promise<UnmetPremise | undefined> {
    for (const [uid, pod] of this.lastStates) {
      const changes = changesInTheWay(this.spec.pods.changed.get(uid)?.changes ?? [], pod);
      if (changes.length > 0)
        return new UnmetPremise(
          `${await this.deeds([{ created: pod, changes }])}, which got in its pod's way`,
          "cluster",
        );
      const lack = await lackForResize(this.spec.node(), pod).catch(() => undefined);
      if (lack) return new NoRoom(lack);
    }
    return undefined;
  }

  /** Such as "the LimitRange defaults", if the namespace has any or they may not be listed. */
  private async limitRanges(): Promise<string | undefined> {
    const { node, namespace } = this.spec;
    const ranges = node().api.list<StoredObject>(`/api/v1/namespaces/${namespace}/limitranges`);
    const names = (await ranges.catch(() => undefined))?.map(({ metadata }) => metadata.name);
    if (!names) return "a LimitRange";
    return names.length > 0 ? `the LimitRange ${someOf(names)}` : undefined;
  }

  /** Who has changed what, in words. */
  private async deeds(pods: ChangedPod[]): Promise<string> {
    const isLimited = pods.some(({ created }) => created.metadata?.annotations?.[LIMITED]);
    const limiter = isLimited ? ((await this.limitRanges()) ?? "a LimitRange") : undefined;
    const doerOf = (change: PodChange): string =>
      limiter && change.path[0] === "resources" && isAddition(change) ? limiter : "admission";
    const byDoer = groupBy(
      pods.flatMap(({ changes }) => changes),
      doerOf,
    );
    return [...byDoer]
      .map(([doer, own]) => `${doer} ${someOf([...new Set(own.map(describeChange))], 4)}`)
      .join(", and ");
  }
}
