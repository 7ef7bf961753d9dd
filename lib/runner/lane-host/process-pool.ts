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
  /** Gives the process up. One that is spoilt gets no further lane. */
  readonly close: (ending: { isSpoilt: boolean }) => void;
  private readonly number: number;
  private readonly inbox: AsyncIterator<FromLane[]>;

  constructor(process: LaneProcess, number: number, close: LaneChannel["close"]) {
    this.process = process;
    this.number = number;
    this.close = close;
    this.inbox = on(process, String(number), { close: ["exit"] }) as AsyncIterator<FromLane[]>;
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

/**
 * The processes of a cluster's lanes. The built-in suites share one. Each lane of a user's specs has its own, because those
 * may keep state between a hook and a spec, print, or spin.
 */
export class ProcessPool {
  private readonly specFiles: string[] | undefined;
  private readonly inspect: boolean;
  private readonly provider: ClusterAddress["provider"];
  /** Those that may take a lane. */
  private available: LaneProcess[] = [];
  private readonly lanes: Map<LaneProcess, number> = new Map();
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

  /** Starts processes for this many lanes, so that they load while the cluster boots. */
  startAhead(lanes: number): void {
    while (!this.isClosed && this.available.length < (this.isShared ? 1 : lanes)) this.start();
  }

  take(): LaneChannel {
    this.available = this.available.filter(({ hasEnded }) => !hasEnded);
    const process = this.available[0] ?? this.start();
    if (!this.isShared) this.retire(process);
    this.lanes.set(process, (this.lanes.get(process) ?? 0) + 1);
    const channel: LaneChannel = new LaneChannel(process, ++this.channels, ({ isSpoilt }) => {
      const left = (this.lanes.get(process) ?? 1) - 1;
      this.lanes.set(process, left);
      channel.send({ type: "detach" });
      if (isSpoilt) this.retire(process);
      if (left === 0 && !this.available.includes(process)) process.kill();
    });
    return channel;
  }

  close(): void {
    this.isClosed = true;
    for (const process of this.lanes.keys()) process.kill();
  }

  private retire(process: LaneProcess): void {
    this.available = this.available.filter((other) => other !== process);
  }

  private start(): LaneProcess {
    const process = new LaneProcess(this.specFiles, { inspect: this.inspect });
    process.send({ type: "warm-up", provider: this.provider, pace: pace.settings });
    this.available.push(process);
    this.lanes.set(process, 0);
    return process;
  }
}
