import { stripVTControlCharacters } from "node:util";
import { parse, parseAllDocuments } from "yaml";
import { firstOf, sharedController } from "../../base/abort.js";
import { pace } from "../../base/pace.js";
import { HostError, messageOf } from "../../base/errors.js";
import { bootObstacle } from "./engine/capabilities.js";
import type { EngineFacts } from "./engine/engine.js";
import { connectEngine } from "./engine/testcontainers.js";
import type { NodeImage } from "./image/node-image.js";
import type { ImageContext } from "./image/store.js";
import { loadClient } from "../../kube/connection.js";
import { CONFIG_FILE } from "../../kubelet/node-files.js";
import { untilBooted } from "../../kubelet/patience.js";
import { CRASH_LOOP } from "../../kubelet/readiness.js";
import { rememberHeaders } from "../../kube/secrets.js";
import { KubeletService, lastFatalError } from "../../kubelet/service.js";
import { KindAccess } from "./access.js";
import { firstCrashLoop } from "./boot-watch.js";
import { controlPlaneFault, readControlPlane } from "./control-plane.js";
import { saveEvidence, type EvidenceFolder } from "../../base/evidence-folder.js";
import { completeKindConfig, type KindConfig } from "./kind-config.js";
import { kindCreate, kubeconfigOf } from "./kind.js";
import { weighAsLanes } from "./node/cpu-shares.js";
import { NodeContainer } from "./node/node-container.js";
import {
  adoptCluster,
  claimCluster,
  containersOf,
  removeCluster,
  removeContainers,
  saveRecord,
  type ClusterRecord,
} from "./ownership.js";

const BOOT_SECONDS = 480;
const EVIDENCE_SECONDS = 20;
/** What kind prints once every node exists, before it starts the first kubelet. */
const NODES_UP = "Starting control-plane";
const CONTROL_PLANE = /-control-plane\d*$/;
const WORKER = /-worker\d*$/;
/** Its CPU share, because every lane waits on the one API server. */
const CONTROL_PLANE_AS_LANES = 16;

export interface BootRequest {
  image: NodeImage;
  facts: EngineFacts;
  config: KindConfig;
  /** Is told the nodes while they wait for the control plane, the one part of a boot that leaves a CPU idle, or once it has failed. */
  onNodesUp?: (nodes: string[]) => void;
  /** Begins at the same moment, once the workers' runtimes are up. The boot waits for it. */
  prepareWorkers?: (workers: NodeContainer[]) => Promise<void>;
}

export interface BootedCluster {
  access: KindAccess;
  /** Node names, each list in the order of the kind config. */
  controlPlanes: string[];
  workers: string[];
}

/** Before the boot, whose errors and evidence may quote them. */
function rememberHeadersIn(config: KindConfig): void {
  const patches = [config, ...(config.nodes ?? [])].flatMap(({ kubeadmConfigPatches }) => kubeadmConfigPatches ?? []);
  for (const patch of patches.filter((each) => typeof each === "string"))
    for (const document of parseAllDocuments(patch, { logLevel: "silent" })) rememberHeaders(document.toJS());
}

/** A cluster that nodeproof owns, from before it exists until it is removed or kept. */
export class Cluster {
  readonly name: string;
  readonly kubeconfig: string;
  private readonly context: ImageContext;
  private readonly record: ClusterRecord;
  private kindOutput = "";

  private constructor(context: ImageContext, record: ClusterRecord) {
    this.context = context;
    this.record = record;
    this.name = record.name;
    this.kubeconfig = kubeconfigOf(record.name);
  }

  static async claim(context: ImageContext): Promise<Cluster> {
    return new Cluster(context, await claimCluster(context.engine));
  }

  /** Takes over a cluster that was kept under this key, if there is one that no run is using. */
  static async adopt(context: ImageContext, reuseKey: string): Promise<Cluster | undefined> {
    const record = await adoptCluster(context.engine, reuseKey);
    return record && new Cluster(context, record);
  }

  /** Creates the cluster and waits until every kubelet serves. One that crash-loops is a KubeletRefusal. */
  async boot(request: BootRequest): Promise<BootedCluster> {
    const { image, facts, config } = request;
    const { signal } = this.context;
    const obstacle = bootObstacle(image.version, facts);
    if (obstacle) throw obstacle;
    rememberHeadersIn(config);
    // Those of an attempt on a starved host.
    if (this.kindOutput || this.record.reuseKey) await removeContainers(this.context.engine, this.name);
    this.kindOutput = "";
    await this.create(completeKindConfig(config, image, facts), request);

    const booted = await this.connect();
    await Promise.all(
      [...booted.controlPlanes, ...booted.workers].map(async (node) => {
        const { control } = booted.access.node(node, signal);
        await control.untilServing(await control.service.now());
      }),
    );
    return booted;
  }

  async connect(): Promise<BootedCluster> {
    const { engine } = this.context;
    const nodes = await containersOf(engine, this.name);
    return {
      access: await KindAccess.open({
        provider: "kind",
        name: this.name,
        kubeconfig: this.kubeconfig,
        engine: engine.env,
      }),
      controlPlanes: nodes.filter((node) => CONTROL_PLANE.test(node)),
      workers: nodes.filter((node) => WORKER.test(node)),
    };
  }

  /** Saves kind's output and each node's journal and kubelet configuration, and the logs of control plane pods that ended. */
  async saveBootEvidence(folder: EvidenceFolder): Promise<string[]> {
    const sources: Record<string, () => unknown> = { "kind.log": () => this.kindOutput };
    for (const node of await this.reachableNodes()) {
      const role = node.name.slice(this.name.length + 1);
      sources[`${role}-journal.log`] = () => node.sh("journalctl --no-pager --lines=3000");
      const config = node.readFile(CONFIG_FILE);
      await config.then((text) => rememberHeaders(parse(text))).catch(() => undefined);
      sources[`${role}-kubelet-config.yaml`] = () => config;
      for (const { name, endings, lastOutput } of await readControlPlane(node).catch(() => []))
        if (endings > 0) sources[`${role}-${name}.log`] = () => lastOutput;
      sources[`${role}-console.log`] = async () => {
        const { stdout, stderr } = await this.context.engine.tryDocker(["logs", node.name], {
          patience: EVIDENCE_SECONDS,
        });
        return stripVTControlCharacters(stdout + stderr);
      };
    }
    return saveEvidence(folder, sources);
  }

  /** Leaves it running, and says how to reach it. With a key, a later run may adopt it. */
  async keep(reuseKey?: string): Promise<void> {
    await saveRecord({ ...this.record, kept: true, reuseKey });
    this.context.say(
      `kept the cluster ${this.name}; use KUBECONFIG=${this.kubeconfig}, and \`nodeproof clean ${this.name}\` to remove it`,
    );
  }

  remove(): Promise<void> {
    return removeCluster(this.context.engine, this.name);
  }

  private async create(config: KindConfig, { image, onNodesUp, prepareWorkers }: BootRequest): Promise<void> {
    const ended = sharedController();
    const signal = firstOf(this.context.signal, ended.signal);
    let prepared: Promise<void> | undefined;
    const announce = (): Promise<unknown> =>
      containersOf(this.context.engine, this.name).then(onNodesUp, () => undefined);
    const begin = (): void => {
      firstCrashLoop(this.context.engine, this.name, signal).then(
        (crashLoop) => ended.abort(crashLoop),
        () => undefined,
      );
      this.favourControlPlanes(signal).catch(() => undefined);
      prepared = this.prepare(prepareWorkers, signal);
      prepared.catch(() => undefined);
      void announce();
      loadClient().catch(() => undefined);
    };
    try {
      const { exitCode, stderr } = await kindCreate({ ...this.context, signal }, this.name, config, {
        release: image.version,
        patience: BOOT_SECONDS,
        onOutput: (text) => {
          const wereUp = this.kindOutput.includes(NODES_UP);
          this.kindOutput += text;
          if (!wereUp && this.kindOutput.includes(NODES_UP)) begin();
        },
      });
      if (exitCode !== 0) throw await this.bootFailure(stderr);
      await (prepared ?? this.prepare(prepareWorkers, signal));
    } finally {
      ended.abort();
      if (!prepared) await announce();
    }
  }

  private async prepare(work: BootRequest["prepareWorkers"], signal: AbortSignal): Promise<void> {
    if (!work) return;
    const { engine } = this.context;
    const client = await connectEngine(engine.env);
    const names = (await containersOf(engine, this.name)).filter((node) => WORKER.test(node));
    const workers = names.map((name) => new NodeContainer(client, name, signal));
    await Promise.all(workers.map((worker) => untilBooted(worker)));
    await work(workers);
  }

  private async favourControlPlanes(signal: AbortSignal): Promise<void> {
    const { engine } = this.context;
    const controlPlanes = (await containersOf(engine, this.name)).filter((node) => CONTROL_PLANE.test(node));
    await weighAsLanes({ engine, signal }, controlPlanes, CONTROL_PLANE_AS_LANES);
  }

  private async bootFailure(stderr: string): Promise<Error> {
    const lines = stderr.split("\n");
    const kindsError = lines.filter((line) => /^(ERROR|error[ :]|docker: )|no answer within/.test(line)).slice(0, 3);
    const details = kindsError.length > 0 ? kindsError : lines.slice(-3);
    for (const node of await this.reachableNodes()) {
      const fault = await controlPlaneFault(node, { endings: CRASH_LOOP, since: 0 }).catch(() => undefined);
      if (fault) return fault;
      const service = new KubeletService(node);
      const journal = await service.journal().catch(messageOf);
      if (/^[EF]\d{4} /m.test(journal))
        details.push(`last error of the kubelet on ${node.name}: ${lastFatalError(journal)}`);
    }
    return new HostError(
      `kind could not create the cluster:\n${details.join("\n")}`,
      "Read the evidence, and run `nodeproof doctor`.",
    );
  }

  private async reachableNodes(): Promise<NodeContainer[]> {
    const { engine } = this.context;
    const signal = pace.signal(EVIDENCE_SECONDS);
    try {
      const client = await connectEngine(engine.env);
      return (await containersOf(engine, this.name)).map((name) => new NodeContainer(client, name, signal));
    } catch {
      return [];
    }
  }
}
