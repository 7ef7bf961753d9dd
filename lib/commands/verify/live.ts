import { HostError } from "../../base/errors.js";
import { holdCluster } from "../../providers/kind/fate.js";
import { Cluster, type BootRequest } from "../../providers/kind/cluster.js";
import { ContainerdConfig } from "../../providers/kind/node/containerd-config.js";
import { withCgroupDriver, type KindConfig } from "../../providers/kind/kind-config.js";
import { swapKubelet } from "../../providers/kind/node/provision.js";
import { readSoftware } from "../../providers/kind/node/software.js";
import { needsCgroupV1Consent } from "../../providers/kind/engine/capabilities.js";
import { resolveNodeImage, type NodeImage } from "../../providers/kind/image/node-image.js";
import type { RunOptions } from "../../runner/options.js";
import { obtainNodeImage, type KindSession } from "../run/kind-steps.js";
import { kindPulses } from "../../providers/kind/pulses.js";
import { LifeCycle } from "../../runner/life-cycle.js";
import { Monitor } from "../../runner/pressure/monitor.js";
import { whileMonitored } from "../../runner/pressure/starvation.js";
import type { Diagnostic } from "../../config/diagnostic.js";
import { judgeFile } from "./judge/judge.js";
import { withKubeletPatch } from "../../config/kind/edit.js";
import { applyChange, observe } from "./observe.js";
import { fieldsHidingConfigz, removalOf } from "../../config/overrides.js";
import type { ConfigPlan } from "../../config/plan/plan.js";
import type { Observation } from "./proof.js";
import type { ConfigTarget } from "../../config/plan/target.js";
import { whileApprovingCertificates } from "./serving-certificates.js";

export type LiveContext = KindSession & { options: Pick<RunOptions, "keep"> };

export interface Learnt {
  /** What the real programs refused before a boot. */
  refusals: Diagnostic[];
  seen: Map<string, Observation>;
}

function needsApprovals({ given, nodes }: ConfigPlan): boolean {
  const hasFlag = nodes.some(({ settings }) => settings.some(({ path }) => path[0] === "rotate-server-certificates"));
  return hasFlag || [given, ...nodes.map(({ change }) => change)].some((config) => config?.serverTLSBootstrap === true);
}

/** Has the real programs judge a plan, boots it and looks at each node. A step that goes wrong is reported, and thrown. */
export class LiveProof {
  private readonly life: LifeCycle;

  constructor(
    private readonly context: LiveContext,
    private readonly plan: ConfigPlan,
    private readonly chosen: ConfigTarget,
    /** Filled as it goes, so that what was seen outlasts a later failure. */
    private readonly learnt: Learnt,
  ) {
    this.life = new LifeCycle(context, chosen.target.id);
  }

  /** `isWrong` tells, once the nodes have been seen, whether any setting failed. */
  run(isWrong: () => boolean): Promise<void> {
    return this.life.run(() => this.steps(isWrong));
  }

  private async steps(isWrong: () => boolean): Promise<void> {
    const { context, plan, life } = this;
    const { target } = this.chosen;
    const { kubelet } = target;
    const image = await obtainNodeImage(life, context, target, () => this.findImage());
    const config = this.bootConfig(image);
    const { facts, options } = context;
    const hearing = { plan, config, image, facts, kubelet: kubelet?.file };
    this.learnt.refusals = await this.life.step("judge", "has its programs read the file", () =>
      judgeFile(context, hearing),
    );
    if (this.learnt.refusals.length > 0) return;
    if (context.engine.sealed && plan.nodes.some(({ name }) => name === "control-plane2")) {
      throw new HostError(
        "several control planes need kind's load balancer image, and the private engine reaches no registry",
        "Use a Docker engine of your own, or check the file with --offline.",
      );
    }
    const cluster = await Cluster.claim(context);
    holdCluster(life, context.signal, () => cluster, { keep: options.keep, isWrong });
    const monitoring = { life, monitor: new Monitor(), pulses: kindPulses(context.engine) };
    const work = (): Promise<void> =>
      whileMonitored(context, monitoring, (onNodesUp) =>
        this.bootAndObserve(cluster, { image, config, facts, onNodesUp }),
      );
    if (!needsApprovals(plan)) return work();
    context.say("nodeproof approves the kubelets' serving certificates, which kind leaves to you");
    await whileApprovingCertificates(context, cluster.name, work);
  }

  private async findImage(): Promise<NodeImage> {
    const { context } = this;
    const { target, standIn } = this.chosen;
    if (standIn === undefined) return resolveNodeImage(context, target.request);
    context.say(`Kubernetes ${standIn}, built from packages, stands in for the image that the file names`);
    return resolveNodeImage(context, { version: standIn, source: "packages" });
  }

  private bootConfig(image: NodeImage): KindConfig {
    const { facts, warn } = this.context;
    const { form, given, cluster, nodes, version } = this.plan;
    // The boot allows for the image's kubelet, which a given one may be newer than.
    const lacksConsent = needsCgroupV1Consent(version, facts) && !needsCgroupV1Consent(image.version, facts);
    const fields = { ...removalOf(fieldsHidingConfigz(given)), ...(lacksConsent && { failCgroupV1: false }) };
    const config: KindConfig = Object.keys(fields).length > 0 ? withKubeletPatch(cluster, fields) : cluster;

    const runtime = new ContainerdConfig(image.containerdConfig);
    const driver = nodes.find(({ change }) => change?.cgroupDriver)?.change?.cgroupDriver ?? given.cgroupDriver;
    if ((driver !== "cgroupfs" && driver !== "systemd") || driver === runtime.cgroupDriver) return config;
    if (form === "kubelet") return withCgroupDriver(config, driver, image);
    // A kind config is booted as plain kind would boot it.
    if (!config.containerdConfigPatches?.some((patch) => patch.includes("SystemdCgroup"))) {
      const mismatch = `cgroupDriver is ${driver}, but the image's containerd uses ${runtime.cgroupDriver}, and the two must agree`;
      warn(`${mismatch}\nFix: Add this to containerdConfigPatches:\n${runtime.cgroupDriverPatch(driver).trim()}`);
    }
    return config;
  }

  private async bootAndObserve(cluster: Cluster, request: BootRequest): Promise<void> {
    const { image } = request;
    const { signal, emit } = this.context;
    const { id, kubelet } = this.chosen.target;
    const isOfLaterMinor = (kubelet?.version?.minor ?? 0) > image.version.minor;
    const { form, given, version } = this.plan;
    const atBoot = fieldsHidingConfigz(given);
    for (const { name, overrides = [] } of this.plan.nodes) {
      for (const [setting, reason] of overrides) this.context.say(`${name} boots without ${setting}: ${reason}`);
    }
    const { access } = await this.life.step("cluster-create", "is created", () => cluster.boot(request));

    // Workers first: a control plane whose kubelet refuses its change may take the API server with it.
    const nodes = this.plan.nodes.toSorted(
      (a, b) => Number(b.name.startsWith("worker")) - Number(a.name.startsWith("worker")),
    );
    for (const { name, change, overrides = [] } of nodes) {
      const node = access.node(`${cluster.name}-${name}`, signal);
      if (kubelet)
        await this.life.step(`${name}-kubelet`, `runs the given kubelet on ${name}`, () =>
          swapKubelet(node, kubelet.file, { isOfLaterMinor }),
        );
      if (name === nodes[0]!.name) {
        const software = await this.life.step(`${name}-software`, `names the software of ${name}`, () =>
          readSoftware(node.shell),
        );
        emit({ type: "target-updated", target: { id, software } });
      }
      const applied =
        change &&
        (await this.life.step(`${name}-apply`, `restarts ${name} with its settings`, () =>
          applyChange(node, change, form),
        ));
      const known = { version, overrides: new Map([...atBoot, ...overrides, ...(applied ?? [])]) };
      this.learnt.seen.set(
        name,
        await this.life.step(`${name}-read`, `shows the configuration of ${name}`, () =>
          observe(node, known, this.life.folder(name)),
        ),
      );
    }
  }
}
