import { eventually, expect, uniqueName, type StoredObject, type TestNode } from "nodeproof";
import {
  announcementOf,
  announcements,
  ERRORS,
  expectMetrics,
  expectStatus,
  pathOf,
  type ConfigState,
  type Reference,
} from "./reports.js";
import { CHECKPOINTS } from "./requirements.js";

export type Quality = "good" | "unparsable" | "invalid";
type Config = Record<string, unknown>;

/** A stored config, with what /configz shows while it is active. */
export interface Source {
  reference: Reference;
  quality: Quality;
  config: Config;
}

const TRIAL_SECONDS = 600;

/** Changes a node's dynamic config step by step, and after each step checks all that the kubelet reports of it. */
export class Scenario {
  private readonly node: TestNode;
  private readonly local: Config;
  private assigned: Source | undefined;
  private lastKnownGood: Source | undefined;
  private configsMade = 0;

  private constructor(node: TestNode, local: Config) {
    this.node = node;
    this.local = local;
  }

  static async begin(node: TestNode): Promise<Scenario> {
    node.defer(async () => {
      await node.patch({ spec: { configSource: null } });
      await node.kubelet.stop();
      await node.sh('rm -rf "$1"; systemctl start kubelet', CHECKPOINTS);
    });
    return new Scenario(node, await node.configz());
  }

  /** Stores a new ConfigMap, or a deleted one again. */
  async store(quality: Quality, name: string = uniqueName(quality)): Promise<Source> {
    const { config, text } = this.payload(quality);
    const collection = `/api/v1/namespaces/${this.node.namespace}/configmaps`;
    const stored = await this.node.create(collection, { metadata: { name }, data: { kubelet: text } });
    return { reference: this.referenceTo(stored, "kubelet"), quality, config };
  }

  /** Writes one key of a source's ConfigMap in place. */
  async edit({ reference }: Source, quality: Quality, key: string = reference.kubeletConfigKey): Promise<Source> {
    const { config, text } = this.payload(quality);
    const stored = await this.node.api.patch<StoredObject>(pathOf(reference), { data: { [key]: text } });
    return { reference: this.referenceTo(stored, key), quality, config };
  }

  delete({ reference }: Source): Promise<void> {
    return this.node.api.delete(pathOf(reference));
  }

  /** Points the Node at a source, or at none. */
  assign(source: Source | undefined): Promise<void> {
    return this.change(async () => {
      const { namespace, name, kubeletConfigKey } = source?.reference ?? {};
      await this.node.patch({
        spec: { configSource: source ? { configMap: { namespace, name, kubeletConfigKey } } : null },
      });
      return source;
    });
  }

  /** Takes a step, which returns the source that it assigns, and expects the kubelet to restart for that. */
  async change(step: () => Promise<Source | undefined>): Promise<void> {
    const earlier = await announcements(this.node);
    this.assigned = await step();
    if (!this.assigned) this.lastKnownGood = undefined;
    await this.expectReports();
    await eventually("an event announces the change", async () => {
      // Events expire after an hour, so their number says nothing.
      const since = [...(await announcements(this.node))].flatMap(([name, text]) => (earlier.has(name) ? [] : text));
      expect(since, "the events since the change").to.deep.equal([announcementOf(this.assigned?.reference)]);
    });
  }

  /** Expects the assigned config to become the last known good one when its trial ends. */
  async passTrial(): Promise<void> {
    this.lastKnownGood = this.assigned;
    const isPromoted = async (): Promise<void> => {
      await this.endTrial();
      await expectStatus(this.node, this.state());
    };
    const within = 60 + (this.node.realTime ? TRIAL_SECONDS : 0);
    await eventually("the config becomes the last known good one", isPromoted, { within });
    await this.expectReports();
  }

  /** The trial's clock is the age of a file, which each sync rewrites. In real time it is left alone. */
  async endTrial(): Promise<void> {
    if (this.node.realTime) return;
    await this.node.sh(
      'touch -d "$1 seconds ago" "$2"',
      String(TRIAL_SECONDS + 60),
      `${CHECKPOINTS}/store/meta/assigned`,
    );
  }

  state(): ConfigState {
    const { assigned, lastKnownGood } = this;
    return {
      assigned: assigned?.reference,
      active: this.active()?.reference,
      lastKnownGood: lastKnownGood?.reference,
      error: assigned && assigned.quality !== "good" ? ERRORS[assigned.quality] : undefined,
    };
  }

  async expectReports(state: ConfigState = this.state()): Promise<void> {
    await eventually("the Node's status shows the config", () => expectStatus(this.node, state), { within: 90 });
    await eventually("/configz shows the active config", async () => {
      expect(await this.node.configz()).to.deep.equal(this.active()?.config ?? this.local);
    });
    await eventually("the four metrics show the config", () => expectMetrics(this.node, state), { within: 30 });
  }

  private active(): Source | undefined {
    return this.assigned?.quality === "good" ? this.assigned : this.lastKnownGood;
  }

  /** Each config differs from the local one and from every other. */
  private payload(quality: Quality): { config: Config; text: string } {
    const count = ++this.configsMade;
    const config = { ...this.local, eventRecordQPS: 100 + count, ...(quality === "invalid" && { kubeAPIQPS: -1 }) };
    const header = { apiVersion: "kubelet.config.k8s.io/v1beta1", kind: "KubeletConfiguration" };
    return {
      config,
      text: quality === "unparsable" ? `{ no config ${count}` : JSON.stringify({ ...header, ...config }),
    };
  }

  private referenceTo({ metadata }: StoredObject, kubeletConfigKey: string): Reference {
    const { name, uid, resourceVersion } = metadata;
    return { namespace: this.node.namespace, name, kubeletConfigKey, uid, resourceVersion };
  }
}
