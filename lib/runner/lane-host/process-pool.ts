import { on } from "node:events";
import { withDeadline } from "../../base/abort.js";
import { pace } from "../../base/pace.js";
import type { ClusterAddress } from "../../providers/open.js";
import type { FromLane, ToLane } from "../lane-child/protocol.js";
import type { RunOptions } from "../options.js";
import { LaneProcess, SilenceError } from "./lane-process.js";

/** One lane's part of a process. */
export class LaneChannel {
  readonly process: LaneProcess;
  private readonly onClose: LaneChannel["close"];
  private readonly number: number;
  private readonly inbox: AsyncIterator<FromLane[]>;

  constructor(process: LaneProcess, number: number, onClose: LaneChannel["close"]) {
    this.process = process;
    this.number = number;
    this.onClose = onClose;
    this.inbox = on(process, String(number), { close: ["exit"] }) as AsyncIterator<FromLane[]>;
  }

  /** Gives the process up. One that is spoilt gets no further lane. */
  close(ending: { isSpoilt: boolean }): void {
    void this.inbox.return?.();
    this.process.removeAllListeners(String(this.number));
    this.onClose(ending);
  }

  send(message: ToLane): void {
    this.process.send({ ...message, lane: this.number });
  }

  /** Shows the listener each message as it arrives. */
  overhear(listener: (message: FromLane) => void): void {
    this.process.on(String(this.number), listener);
  }

  /** The next message of one of these types. A process that ends or stays silent is a HostError. */
  next<Type extends FromLane["type"]>(
    types: Type[],
    patience: number,
    signal: AbortSignal,
  ): Promise<Extract<FromLane, { type: Type }>> {
    return withDeadline({ patience, error: (seconds) => new SilenceError(seconds), signal }, async () => {
      for (let item = await this.inbox.next(); !item.done; item = await this.inbox.next()) {
        const [message] = item.value;
        if (types.some((type) => type === message?.type)) return message as Extract<FromLane, { type: Type }>;
      }
      throw this.process.ending();
    });
  }
}

/** The lanes of a process parse their kubelets' answers on one thread, and must not hold each other up. */
const FLEET_LANES_A_PROCESS = 16;

/**
 * The processes of a cluster's lanes, or of a whole fleet's. The built-in suites share them. Each lane of a user's specs
 * has its own, because those may keep state between a hook and a spec, print, or spin.
 */
export class ProcessPool {
  private readonly specFiles: string[] | undefined;
  private readonly inspect: boolean;
  private readonly provider: ClusterAddress["provider"];
  /** How many lanes each living process has. */
  private readonly lanes: Map<LaneProcess, number> = new Map();
  /** These get no further lane, and end with their last. */
  private readonly retired: WeakSet<LaneProcess> = new WeakSet();
  private channels = 0;
  private isClosed = false;

  constructor({ specFiles, inspect }: Pick<RunOptions, "specFiles" | "inspect">, provider: ClusterAddress["provider"]) {
    this.specFiles = specFiles;
    this.inspect = inspect;
    this.provider = provider;
  }

  /** A debugger attaches to one process. */
  private get isShared(): boolean {
    return !this.specFiles || this.inspect;
  }

  private get isOfFleet(): boolean {
    return this.provider === "existing";
  }

  /** Starts processes until there are enough for this many lanes, so that they load while the cluster boots. */
  startAhead(lanes: number): void {
    for (let count = this.lanes.size; !this.isClosed && count < (this.isShared ? 1 : lanes); count++) this.start();
  }

  take(): LaneChannel {
    const most = !this.isShared ? 1 : this.isOfFleet ? FLEET_LANES_A_PROCESS : Infinity;
    const isFree = ([each, lanes]: [LaneProcess, number]): boolean => lanes < most && !this.retired.has(each);
    const process = [...this.lanes].find(isFree)?.[0] ?? this.start();
    // In a fleet another node's lane follows, and is spared the start of a process.
    if (!this.isShared && !this.isOfFleet) this.retired.add(process);
    this.count(process, 1);
    const channel: LaneChannel = new LaneChannel(process, ++this.channels, ({ isSpoilt }) => {
      channel.send({ type: "detach" });
      if (isSpoilt) this.retired.add(process);
      if (this.count(process, -1) === 0 && this.retired.has(process)) process.kill();
    });
    return channel;
  }

  close(): void {
    this.isClosed = true;
    for (const process of this.lanes.keys()) process.kill();
  }

  private count(process: LaneProcess, change: number): number {
    const before = this.lanes.get(process);
    if (before !== undefined) this.lanes.set(process, before + change);
    return this.lanes.get(process) ?? 0;
  }

  private start(): LaneProcess {
    const process = new LaneProcess(this.specFiles, { inspect: this.inspect });
    process.send({ type: "warm-up", provider: this.provider, pace: pace.settings });
    this.lanes.set(process, 0);
    // The kill ends what it has left in its group.
    process.once("exit", () => (this.lanes.delete(process), process.kill()));
    return process;
  }
}
