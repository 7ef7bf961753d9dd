import { randomBytes } from "node:crypto";
import { sharedController } from "../../base/abort.js";
import { HostError, messageOf } from "../../base/errors.js";
import { pace } from "../../base/pace.js";
import { shortHash } from "../../base/text.js";
import { isRefusedForGood, isUnauthorized, withoutRequest } from "../../kube/api-error.js";
import { withQuery, type KubeApi } from "../../kube/api.js";
import type { ExecTarget } from "../../kube/pod-exec.js";
import { KubeletEndpoints } from "../../kubelet/endpoints.js";
import { removeScratchFoldersOfRun } from "../../kubelet/scratch-folders.js";
import { WORKLOAD_IMAGE, type Workload } from "../../model/workload.js";
import { parseHostFacts, type HostFacts } from "../host-facts.js";
import { namesOf, WORKLOAD_BUSYBOX } from "../kind/image/references.js";
import type { ExistingAddress } from "./access.js";
import { NoImageError, ownStatus, probePod, runHelperPod, SHELL_BEAT, shellPod } from "./helper-pods.js";
import {
  addPullSecret,
  allotsUsers,
  beat,
  createNamespace,
  dropPods,
  HEARTBEAT_SECONDS,
  PULL_SECRET,
  removalOf,
  removeNamespaces,
  SILENT_SECONDS,
  thisProcess,
} from "./namespaces.js";
import { NodeWatch } from "./node-watch.js";
import { connect } from "./nodes.js";
import { openHostShell, PodShell } from "./pod-shell.js";
import { readPullSecret } from "./pull-secret.js";
import type { ExistingOptions, ExistingTarget } from "./target.js";

interface Settings {
  /** The registry that has the workload. */
  mirror?: string;
}

/** What one run creates in the user's cluster, besides its specs' own objects. */
export class ExistingRun {
  readonly address: ExistingAddress;
  /** False until the cluster may have something of this run. */
  hasCreated = false;
  private readonly options: ExistingOptions & Settings;
  private readonly api: KubeApi;
  /** For the clean-up, which goes on after an interruption. */
  private readonly lastingApi: KubeApi;
  /** The privileged pods that are alive, by their names. Each needs the heartbeat. */
  private readonly shells: Map<string, { pod: ExecTarget; node: string }> = new Map();
  private shellNamespace: Promise<string> | undefined;
  /** The first user id of the run's own namespace, if that has a range. */
  private user: number | undefined;
  private readonly ended: AbortController = sharedController();
  private heartbeat: NodeJS.Timeout | undefined;

  private constructor(options: ExistingRun["options"], address: ExistingAddress, api: KubeApi, lastingApi: KubeApi) {
    this.options = options;
    this.address = address;
    this.api = api;
    this.lastingApi = lastingApi;
  }

  static async open(existing: ExistingOptions, { mirror }: Settings, signal: AbortSignal): Promise<ExistingRun> {
    const { kubeconfig, pullSecret } = existing;
    const { api } = await connect(existing, signal);
    const lasting = await connect(existing, sharedController().signal);
    const dockerConfig = pullSecret && mirror ? await readPullSecret(api, pullSecret, mirror) : undefined;
    const run = { name: `nodeproof-${randomBytes(4).toString("hex")}`, owner: thisProcess(), dockerConfig };
    const address = { provider: "existing", kubeconfig, run } as const;
    return new ExistingRun({ ...existing, mirror }, address, api, lasting.api);
  }

  /** A node's name may be longer than a namespace's may. */
  namespacePrefixOf({ id }: ExistingTarget): string {
    return `${this.address.run.name}-${shortHash(id, 6)}`;
  }

  async begin(): Promise<void> {
    const { run } = this.address;
    run.allotsUsers = await allotsUsers(this.api);
    this.hasCreated = true;
    const { user } = await createNamespace(this.api, run, run.name, { isPrivileged: false }).catch((error: Error) => {
      // With the namespace itself refused, there is nothing to remove.
      if (isRefusedForGood(error)) this.hasCreated = false;
      throw error;
    });
    this.user = user;
    await addPullSecret(this.api, run, run.name);
    const beatOnce = (): void => {
      const api = this.lastingApi.until(this.ended.signal);
      void Promise.allSettled([
        beat(api, run.name),
        ...[...this.shells.values()].map(({ pod }) => api.exec(pod, SHELL_BEAT)),
      ]);
    };
    this.heartbeat = setInterval(beatOnce, HEARTBEAT_SECONDS * 1000);
    beatOnce();
  }

  /** Removes all that the run has made, or names what is left and the command that removes it. */
  async end(): Promise<void> {
    const { run, kubeconfig } = this.address;
    clearInterval(this.heartbeat);
    this.ended.abort();
    await removeNamespaces(this.lastingApi, run.name).catch((error: unknown) => {
      const shells = [...this.shells.values()].map(
        ({ pod: { namespace, pod } }) =>
          `\nThe privileged pod ${namespace}/${pod} is left too, and ends by itself in about ${Math.ceil(pace.seconds(pace.unhurried(SILENT_SECONDS)) / 60)} minutes.`,
      );
      throw new HostError(
        `the namespace ${run.name} and any named ${run.name}-* are left, with their pods: ${messageOf(error)}${shells.join("")}`,
        `${isRefusedForGood(error) ? "With credentials that may delete them, run" : "Run"} ${removalOf(run.name, kubeconfig)}.`,
      );
    });
  }

  /** It throws if the node cannot be tested. */
  async watch({ id, unfit }: ExistingTarget, lost: AbortController): Promise<NodeWatch> {
    if (unfit)
      throw new HostError(`the node ${id} cannot be tested: ${unfit}`, "Mend it, or choose others with --nodes.");
    return await NodeWatch.start(this.api, id, lost);
  }

  /** Gives up the pods on a node that is lost. If that fails, the end of the run tells what is left. */
  async abandon({ id }: ExistingTarget): Promise<void> {
    await dropPods(this.lastingApi, this.address.run.name, id).then(
      () => this.shells.forEach(({ node }, name) => node === id && this.shells.delete(name)),
      () => undefined,
    );
  }

  /** Finds the name under which a node has or gets the workload, and what a pod sees of its host. */
  async probe(
    target: ExistingTarget,
    signal: AbortSignal,
  ): Promise<{ workload: Workload; host: HostFacts; cgroupDriver: string }> {
    const { mirror } = this.options;
    const api = this.api.until(signal);
    const failures: string[] = [];
    for (const offered of this.workloadsFor(target)) {
      const workload = { ...offered, user: this.user };
      try {
        const pod = await runHelperPod(api, this.address.run.name, probePod(target.id, workload), "Succeeded");
        const host = parseHostFacts(ownStatus(pod, "probe")?.state?.terminated?.message ?? "");
        const config = await new KubeletEndpoints(api, target.id).configz().catch(() => undefined);
        return { workload, host, cgroupDriver: (config?.cgroupDriver as string | undefined) ?? "" };
      } catch (error) {
        if (!(error instanceof NoImageError)) throw error;
        failures.push(`${workload.image} (${error.message})`);
      } finally {
        const pods = `/api/v1/namespaces/${this.address.run.name}/pods`;
        await api.delete(withQuery(pods, { fieldSelector: `spec.nodeName=${target.id}` }), 1).catch(() => undefined);
      }
    }
    throw mirror
      ? new HostError(
          `${target.id} cannot pull ${failures.join(" or ")}`,
          "Check --image-registry, and give --pull-secret if it needs one.",
        )
      : new HostError(
          `${target.id} has no busybox image`,
          `Give --image-registry HOST[/PATH] that has ${WORKLOAD_BUSYBOX}, such as docker.io.`,
        );
  }

  /** A node that gives no shell costs only the specs that call for one, so that is no error. */
  async startHostShell(target: ExistingTarget, workload: Workload, signal: AbortSignal): Promise<ExistingAddress> {
    const api = this.api.until(signal);
    const { name: run } = this.address.run;
    let pod: ExecTarget | undefined;
    try {
      const namespace = await (this.shellNamespace ??= this.createShellNamespace());
      const { metadata } = await runHelperPod(api, namespace, shellPod(target.id, workload, run), "Running");
      pod = { namespace, pod: metadata?.name ?? "", container: "shell" };
      this.shells.set(pod.pod, { pod, node: target.id });
      return { ...this.address, hostShell: await openHostShell(api, pod) };
    } catch (error) {
      api.signal.throwIfAborted();
      if (isUnauthorized(error)) throw error;
      if (pod) await this.removeShell(pod);
      return { ...this.address, whyNoShell: withoutRequest(error) };
    }
  }

  async stopHostShell({ hostShell }: ExistingAddress, target: ExistingTarget): Promise<void> {
    if (!hostShell) return;
    const shell = new PodShell(this.lastingApi, target.id, hostShell);
    // The pod removes them too when it ends, which it may have done.
    await removeScratchFoldersOfRun(shell, this.address.run.name).catch(() => undefined);
    await this.removeShell(hostShell);
  }

  /** It is not the run's first namespace, since a cluster may forbid a privileged one. */
  private async createShellNamespace(): Promise<string> {
    const { run } = this.address;
    const name = `${run.name}-shell`;
    await createNamespace(this.api, run, name, { isPrivileged: true });
    await addPullSecret(this.api, run, name);
    return name;
  }

  private async removeShell({ namespace, pod }: ExecTarget): Promise<void> {
    await this.lastingApi.delete(`/api/v1/namespaces/${namespace}/pods/${pod}`, 1);
    this.shells.delete(pod);
  }

  /** Without a registry that the user has named, nothing is pulled. */
  private workloadsFor({ images }: ExistingTarget): Workload[] {
    const { mirror } = this.options;
    const pullSecret = this.address.run.dockerConfig && PULL_SECRET;
    if (mirror)
      return namesOf(WORKLOAD_BUSYBOX, mirror).map((image) => ({ image, pullPolicy: "IfNotPresent", pullSecret }));
    const listed = images
      .filter((image) => /\/busybox:1\.3[5-9]/.test(image))
      .sort()
      .reverse();
    // A Node lists only its fifty largest images.
    return [...new Set([...listed, WORKLOAD_IMAGE, WORKLOAD_BUSYBOX])].map((image) => ({ image, pullPolicy: "Never" }));
  }
}
