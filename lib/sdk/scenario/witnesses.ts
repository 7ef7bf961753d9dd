import { readFileSync } from "node:fs";
import { fixturePath } from "../../base/paths.js";
import { nonEmptyLines } from "../../base/text.js";
import type { DriverHistory } from "../../invariants/drivers/history.js";
import type { History, LiveInstance, Look, Seen, Trace } from "../../invariants/history.js";
import { PodWatch } from "../../invariants/pod-watch.js";
import { isTrue } from "../../kube/statuses.js";
import type { NodeObject, Pod } from "../../kube/objects.js";
import { parseJournal } from "../../parse/journal.js";
import { parseQuantity } from "../../parse/quantity.js";
import type { TestNode } from "../handles/test-node.js";

/** The kubelet's default period of a CPU quota is 100 ms. */
const MICROSECONDS_A_MILLICORE = 100;
const KUBELET_ERRORS = `journalctl --unit=kubelet --since="@$1" --output=short-unix --no-pager --quiet |
  grep -E ': E[0-9]{4} |illegal' | cut -c1-1000`;

/** Reads what look.sh prints before the journal. */
function findingsOf(text: string): Pick<Look, "instances" | "traces"> {
  const instances: LiveInstance[] = [];
  const traces: Trace[] = [];
  for (const [kind, first = "", data, containerId, quota, source] of nonEmptyLines(text).map((it) => it.split(" "))) {
    const cpuLimit = Number(quota) > 0 ? Number(quota) / MICROSECONDS_A_MILLICORE : undefined;
    if (kind === "instance")
      instances.push({ instance: first, containerId, hasData: data === "kept", source, cpuLimit });
    // A pattern that matches nothing is printed as it is.
    else if (!first.includes("*")) traces.push({ kind: kind as Trace["kind"], path: first });
  }
  return { instances, traces };
}

/** Records one scenario's history. */
export class Witnesses {
  readonly history: History;
  private readonly node: TestNode;
  private readonly stage: string;
  private readonly script: string = readFileSync(fixturePath("scenario/look.sh"), "utf8");
  private readonly clockOffset: number;
  private readonly began: number;
  private readonly watch: PodWatch;
  private journalBytes = 0;

  private constructor(node: TestNode, stage: string, clockOffset: number, history: History) {
    this.node = node;
    this.stage = stage;
    this.clockOffset = clockOffset;
    this.history = history;
    this.began = this.now();
    const { api, namespace, name } = node;
    this.watch = new PodWatch(api.changes<Pod>(`/api/v1/namespaces/${namespace}/pods`, "0"), () => this.now());
    const followNode = async (): Promise<void> => {
      for await (const object of api.watch<NodeObject>("/api/v1/nodes", name, "0"))
        history.nodeReady.push({ at: this.now(), state: isTrue(object as Pod, "Ready") ? "True" : "False" });
    };
    followNode().catch((error: unknown) => (this.watch.failure ??= error));
  }

  static async call(node: TestNode, stage: string, patience: number): Promise<Witnesses> {
    const before = Date.now() / 1000;
    const onNode = Number(await node.sh("date +%s.%6N"));
    // A node on this machine has its clock. Another's is known only to within the time of the call.
    const offset = Math.max(onNode - Date.now() / 1000, Math.min(0, onNode - before));
    const { cpu = "0", memory = "0" } = (await node.object()).status?.allocatable ?? {};
    return new Witnesses(node, stage, offset, {
      version: node.version.toString(),
      allocatable: { cpu: parseQuantity(cpu) * 1000, memory: parseQuantity(memory) },
      patience,
      acts: [],
      blocks: [],
      pods: [],
      nodeReady: [],
      journal: [],
      looks: [],
      kubeletLog: [],
      endsAtRest: false,
    });
  }

  now(): number {
    return Date.now() / 1000 + this.clockOffset;
  }

  /** Brings the history up to date. The watch is taken first, so that the journal explains all that it shows. */
  async look(): Promise<void> {
    const { history, stage, watch } = this;
    if (watch.failure) throw watch.failure as Error;
    const isOwn = ({ spec }: Pod): boolean => spec?.volumes?.[0]?.hostPath?.path === stage;
    const pods = watch.pods().filter(({ states }) => isOwn(states[0]!.state));
    const at = this.now();
    const output = await this.node.sh(this.script, `${stage}/journal`, String(this.journalBytes + 1));
    const [found = "", written = ""] = output.split(/^journal\n/m);
    const lines = written.slice(0, written.lastIndexOf("\n") + 1);
    this.journalBytes += lines.length;
    history.pods = pods;
    history.looks.push({ at, endedAt: this.now(), ...findingsOf(found) });
    for (const entry of parseJournal(lines.split("\n"))) {
      // Of a row of equal beats, only the last tells anything.
      const last = history.journal.findLastIndex(({ instance }) => instance === entry.instance);
      const { words, hasData } = history.journal[last] ?? {};
      if (words === "beats" && entry.words === "beats" && hasData && entry.hasData) history.journal.splice(last, 1);
      history.journal.push(entry);
    }
  }

  /** Drivers run on this machine, so their times are moved to the node's clock. */
  addDrivers(drivers: DriverHistory[]): void {
    const moved = (at: number | undefined): number | undefined => at && at + this.clockOffset;
    this.history.drivers = drivers.map(({ calls, registeredAt, restedAt, ...driver }) => ({
      ...driver,
      calls: calls.map((call) => ({
        ...call,
        arrivedAt: call.arrivedAt + this.clockOffset,
        doneAt: moved(call.doneAt),
        endedAt: moved(call.endedAt),
      })),
      registeredAt: registeredAt.map((at) => at + this.clockOffset),
      restedAt: moved(restedAt),
    }));
  }

  async readKubeletLog(): Promise<void> {
    const lines = nonEmptyLines(await this.node.sh(KUBELET_ERRORS, this.began.toFixed(3)));
    this.history.kubeletLog = lines.map((line): Seen<string> => ({
      at: parseFloat(line),
      state: line.slice(line.indexOf(": ") + 2),
    }));
  }
}
