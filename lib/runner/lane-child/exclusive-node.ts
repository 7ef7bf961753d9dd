import { HostError, messageOf } from "../../base/errors.js";
import type { Preparation } from "../../sdk/handles/preparation.js";
import { canonicalJson, nonEmptyLines } from "../../base/text.js";
import type { NodeObject, Pod } from "../../kube/objects.js";
import { periodsOf, type KubeletPeriods } from "../../kubelet/clocks.js";
import { removeLeftDrivers } from "../../kubelet/driver-leftovers.js";
import { TAKEN_OVER } from "../../kubelet/memory.js";
import { renewAddress } from "../../kubelet/node-address.js";
import type { NodeShell } from "../../kubelet/node-shell.js";
import { patiently, untilBooted } from "../../kubelet/patience.js";
import { restoreNode } from "../../kubelet/restore.js";
import { removeScratchFolders } from "../../kubelet/scratch-folders.js";
import type { KubeletSettings } from "../../kubelet/settings.js";
import type { ClusterAccess, OwnNode } from "../../providers/provider.js";
import type { SpecScope } from "../../sdk/declare/scope.js";
import type { NodeUse } from "./node-use.js";
import type { Job } from "./protocol.js";

/** It waits a little on the node, where a look costs far less than a command does. */
const FOLDERS_LEFT = `
  for look in 1 2 3 4 5 6 7 8 9 10 11 12; do
    left=; for uid; do [ ! -e "/var/lib/kubelet/pods/$uid" ] || left="$left $uid"; done
    [ -n "$left" ] || exit 0
    sleep 0.3
  done
  printf '%s\\n' $left`;

export async function wasRestarted(shell: NodeShell): Promise<boolean> {
  return (await shell.exec(["test", "-e", TAKEN_OVER])).exitCode === 1;
}

/** Sets a node up for each spec and leaves it clean after. Specs with equal settings share one kubelet restart. */
export class ExclusiveNode implements NodeUse {
  restartedAt: string | undefined;
  private readonly node: OwnNode;
  private readonly namespace: string;
  private current:
    | { key: string; settings: KubeletSettings; programs: string[]; periods: KubeletPeriods; processes: string }
    | undefined;

  constructor(node: OwnNode, namespace: string) {
    this.node = node;
    this.namespace = namespace;
  }

  /** The node may have been left in any state by a process that was killed. */
  async takeOver(cluster: ClusterAccess, namespacePrefix: string): Promise<void> {
    const { api, shell } = this.node;
    await this.recover();
    await removeLeftDrivers(this.node);
    await restoreNode(this.node);
    await patiently(() => cluster.openNamespace(api, this.namespace, "exclusive"));
    await api.patch(`/api/v1/nodes/${shell.name}`, { spec: { configSource: null } });
    await shell.sh(
      'grep --recursive --files-with-matches --null "\\"$1\\"" /etc/kubernetes/manifests | xargs -0r rm',
      this.namespace,
    );
    await this.removePods(this.namespace, [], { restart: true });
    await this.reclaim(namespacePrefix);
  }

  /** Removes the pods that specs which shared the node have left, as one does whose process was killed. */
  async reclaim(namespacePrefix: string): Promise<void> {
    const { api, name } = this.node;
    const pods = await patiently(() => api.list<Pod>(`/api/v1/pods?fieldSelector=spec.nodeName%3D${name}`));
    for (const namespace of new Set(pods.map(({ metadata }) => metadata?.namespace ?? "")))
      if (namespace.startsWith(namespacePrefix)) await this.removePods(namespace, [], { restart: true });
  }

  /** Returns the node's time, and makes good a restart of the node since the last spec. */
  async checkIn(): Promise<string> {
    const [now = "", restarted] = nonEmptyLines(
      await this.node.shell.sh('date +%s.%6N; [ -e "$1" ] || echo restarted', TAKEN_OVER),
    );
    if (restarted) await this.recover();
    return now;
  }

  async prepare({ settings, sides, task }: Job): Promise<Preparation> {
    const programs = sides ? [sides.baseline.programs] : [];
    const fresh = task.type === "surface";
    const key = canonicalJson({ settings, programs });
    this.restartedAt = undefined;
    if (fresh || this.current?.key !== key || (await this.pressureLingers(this.current.periods))) {
      this.current = undefined;
      const { control } = this.node;
      const effective = await control
        .apply(settings, {}, programs)
        .finally(() => (this.restartedAt = control.starts.at(-1)?.at));
      const periods = periodsOf(effective, settings.flags ?? []);
      this.current = { key, settings, programs, periods, processes: await control.service.processes() };
    }
    await patiently(() => this.assertNoPressure());
    return {
      namespace: this.namespace,
      settings,
      sides,
      periods: this.current.periods,
      since: await this.node.control.service.now(),
    };
  }

  distrustKubelet(): void {
    this.current = undefined;
  }

  async cleanUp(scope: SpecScope | undefined, hadErrors: boolean): Promise<void> {
    // A spec's own commands may have stopped or restarted a unit too.
    const restart =
      hadErrors ||
      scope?.touchedKubelet === true ||
      this.current?.processes !== (await this.node.control.service.processes());
    const { current } = this;
    const isRestored =
      (restart || scope?.touchedNode) && (await restoreNode(this.node, current?.settings, current?.programs));
    await this.removePods(this.namespace, scope?.podUids ?? [], { restart: restart && !isRestored });
    // That restart serves the next spec too.
    if (isRestored)
      this.current =
        current && !hadErrors ? { ...current, processes: await this.node.control.service.processes() } : undefined;
    if (scope?.hasScratch) await removeScratchFolders(this.node.shell, this.namespace);
  }

  /** Removes every pod of a namespace, and waits until the node has let go of them. */
  private async removePods(
    namespace: string,
    knownUids: Iterable<string>,
    { restart }: { restart: boolean },
  ): Promise<void> {
    const { api, control } = this.node;
    const collection = `/api/v1/namespaces/${namespace}/pods`;
    if (restart) this.current = undefined;
    const left = await patiently(() => api.list<Pod>(collection));
    // A static pod's folder is named after its hash.
    const folders = left.map(
      ({ metadata }) => metadata?.annotations?.["kubernetes.io/config.hash"] ?? metadata?.uid ?? "",
    );
    if (left.length > 0) {
      // The first request shortens the kubelet's grace period. The second does not wait for its confirmation, which
      // old kubelets give only every ten seconds. An API server that cannot update a pod can still do the second.
      await api.delete(collection, 1).catch(() => undefined);
      await api.delete(collection, 0);
    }
    const uids = [...new Set([...knownUids, ...folders])];
    // With no pod to remove, the next spec's restart is soon enough.
    if (uids.length === 0) return;
    if (restart) await this.checkIn();
    if (restart && !(await this.answers())) await control.apply({});
    await this.untilRemoved(uids);
  }

  private async recover(): Promise<void> {
    const { shell } = this.node;
    this.current = undefined;
    await untilBooted(shell);
    await renewAddress(shell);
    await shell.sh('touch "$1"', TAKEN_OVER);
  }

  private async untilRemoved(uids: string[]): Promise<void> {
    const { shell, control } = this.node;
    let remaining: string[] = [];
    try {
      await patiently(async () => {
        remaining = nonEmptyLines(await shell.sh(FOLDERS_LEFT, ...uids));
        if (remaining.length > 0) throw new HostError(`the kubelet has not removed the pods ${remaining.join(", ")}`);
      });
    } catch (error) {
      if (remaining.length === 0) throw error;
      const journal = await control.service.journal().catch(() => "");
      const words = nonEmptyLines(journal).findLast((line) => remaining.some((uid) => line.includes(uid)));
      throw words ? new HostError(`${messageOf(error)}. It last logged: ${words.slice(0, 500)}`) : error;
    }
  }

  private async answers(): Promise<boolean> {
    const probe = "pgrep --exact --runstates R,S,D kubelet && systemctl is-active kubelet";
    if ((await this.node.shell.exec(["sh", "-c", probe])).exitCode !== 0) return false;
    return this.node.endpoints.text("/healthz").then(
      () => true,
      () => false,
    );
  }

  private async pressure(): Promise<string | undefined> {
    const { status } = await this.node.api.get<NodeObject>(`/api/v1/nodes/${this.node.shell.name}`);
    return status?.conditions?.find((each) => each.type.endsWith("Pressure") && each.status === "True")?.type;
  }

  /** The last spec's pressure is reported for the whole transition period, unless the kubelet is restarted. */
  private async pressureLingers({ pressureTransition, eviction }: KubeletPeriods): Promise<boolean> {
    return pressureTransition > eviction && (await patiently(() => this.pressure())) !== undefined;
  }

  private async assertNoPressure(): Promise<void> {
    const pressure = await this.pressure();
    if (pressure) throw new HostError(`the node reports ${pressure} with no pod on it`);
  }
}
