import { expect } from "chai";
import type { Act } from "../../invariants/history.js";
import { isAlive, type Life } from "../../invariants/life.js";
import { ApiError } from "../../kube/api-error.js";
import type { Pod } from "../../kube/objects.js";
import { hasDeletableSource, hasEditableSource, type PodPlan, type Step } from "../../model/scenario.js";
import type { TestNode } from "../handles/test-node.js";
import type { TestPod } from "../handles/test-pod.js";
import { eventually } from "../waits/waits.js";
import { manifestOf, type Setting } from "./manifest.js";
import type { Surroundings } from "./surroundings.js";

/** Prints the processes that it has ended. A pod's cgroup is named after its UID, with "_" for "-" under systemd. */
const KILL_POD = `for file in $(grep -lE "pod$(echo "$1" | sed 's/-/[-_]/g')" /proc/[0-9]*/cgroup 2>/dev/null); do
    pid=\${file#/proc/}; pid=\${pid%/*}; [ ! -e "/proc/$pid/root/." ] || { kill -s KILL "$pid" && echo "$pid"; } || true
  done 2>/dev/null`;
const KILL_INSTANCE = `for file in $(grep -lxF "$1" /proc/[0-9]*/root/tmp/instance 2>/dev/null); do
    pid=\${file#/proc/}; kill -s KILL "\${pid%%/*}" 2>/dev/null || true
  done`;
const GRACE_PERIODS = { "by force": 0, "with a grace period of 1 s": 1 };

/** What an act adds to its step, or false if the step could not be taken, as when its container does not run. */
type Done = Pick<Act, "manifest" | "instance"> | false;

/** The API server's refusal of a request that the pod's state or the release does not allow. */
function refused(error: unknown): false {
  if (error instanceof ApiError && error.status !== undefined && error.status < 500) return false;
  throw error;
}

/** Does to one pod of a scenario what its steps say. */
export class PodActions {
  private readonly node: TestNode;
  private readonly plan: PodPlan;
  private readonly manifest: Pod;
  private readonly stage: string;
  private readonly source: string;
  private pod: TestPod | undefined;
  private edits = 0;

  private constructor(node: TestNode, plan: PodPlan, setting: Setting) {
    this.node = node;
    this.plan = plan;
    this.manifest = manifestOf(plan, setting);
    this.stage = setting.stage;
    this.source = setting.source;
  }

  /** Makes what the pod mounts, but not the pod. */
  static async prepare(
    surroundings: Surroundings,
    plan: PodPlan,
    setting: Omit<Setting, "source">,
  ): Promise<PodActions> {
    const source = await surroundings.sourceOf(plan);
    const resourceClaimName = plan.resourceClaim && (await surroundings.allocatedClaim());
    const actions = new PodActions(surroundings.node, plan, { ...setting, source, resourceClaimName });
    if (hasEditableSource(plan) && plan.volume !== "missing") await actions.writeSource();
    return actions;
  }

  async take(step: Step, life: Life | undefined): Promise<Done> {
    const { node, plan, pod, manifest } = this;
    if (step.do === "create") return (await this.create()) && { manifest };
    if (!life) return false;
    switch (step.do) {
      case "delete":
        if (plan.static) return life.isWanted && this.sh('rm "$1"', this.manifestFile);
        return life.latest !== undefined && pod!.delete(step.how && GRACE_PERIODS[step.how]).then(() => ({}));
      case "restore the manifest":
        return plan.static === true && !life.isWanted && (await this.create()) && {};
      case "delete the mirror":
        if (!plan.static || !life.latest) return false;
        return node.api.delete(`${this.collection("pods")}/${life.latest.metadata?.name}`, 0).then(() => ({}));
      case "edit the source":
        if (!hasEditableSource(plan)) return false;
        this.edits++;
        return this.writeSource().then(() => ({}));
      case "delete the source":
        return hasDeletableSource(plan) && node.api.delete(`${this.sources}/${this.source}`).then(() => ({}));
      case "lose the sandbox":
        return this.loseSandbox(pod?.uid ?? life.instances[0]?.podUid);
      case "resize": {
        const cpu = { cpu: step.cpu };
        return (
          pod !== undefined && pod.resize(step.container, { requests: cpu, limits: cpu }).then(() => ({}), refused)
        );
      }
      case "end":
      case "fail the liveness probe":
      case "fail the readiness probe":
        return this.upset(step, life);
      default:
        return false;
    }
  }

  private get sources(): string {
    const { volume } = this.plan;
    return this.collection(
      volume === "claim" ? "persistentvolumeclaims" : volume === "secret" ? "secrets" : "configmaps",
    );
  }

  private get manifestFile(): string {
    return `/etc/kubernetes/manifests/${this.manifest.metadata?.name}.json`;
  }

  private collection(resource: string): string {
    return `/api/v1/namespaces/${this.node.namespace}/${resource}`;
  }

  private async sh(script: string, ...args: string[]): Promise<Done> {
    await this.node.sh(script, ...args);
    return {};
  }

  private async create(): Promise<boolean> {
    const { node, manifest } = this;
    if (this.plan.static) await node.writeFile(this.manifestFile, JSON.stringify(manifest));
    else {
      // A pod of the same name may not have gone yet.
      if (await node.api.find(`${this.collection("pods")}/${manifest.metadata?.name}`)) return false;
      this.pod = await node.submit(manifest);
    }
    return true;
  }

  private async writeSource(): Promise<void> {
    const { node, sources, source } = this;
    const content = { [this.plan.volume === "secret" ? "stringData" : "data"]: { version: String(this.edits) } };
    if (await node.api.find(`${sources}/${source}`)) await node.api.patch(`${sources}/${source}`, content);
    else await node.create(sources, { metadata: { name: source }, ...content });
  }

  private async loseSandbox(uid: string | undefined): Promise<Done> {
    if (!uid || !(await this.node.sh(KILL_POD, uid))) return false;
    await eventually("the pod's processes have ended", async () =>
      expect(await this.node.sh(KILL_POD, uid)).to.equal(""),
    );
    return {};
  }

  private async upset(step: Extract<Step, { container: string }>, life: Life): Promise<Done> {
    const alive = life.instancesOf(step.container).findLast(isAlive);
    const probe = step.do === "fail the liveness probe" ? "liveness" : "readiness";
    if (!alive || (step.do !== "end" && !alive.container[`${probe}Probe`])) return false;
    const { id } = alive;
    if (step.do !== "end") await this.sh('touch "$1"', `${this.stage}/fail.${id}.${probe}`);
    else if (step.how === "by SIGKILL") await this.sh(KILL_INSTANCE, id);
    else await this.sh('echo "$2" >"$1"', `${this.stage}/end.${id}`, step.how ? "0" : "3");
    return { instance: id };
  }
}
