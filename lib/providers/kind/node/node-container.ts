import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { Duplex, Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { pack } from "tar-stream";
import type { ContainerRuntimeClient } from "testcontainers";
import { withDeadline } from "../../../base/abort.js";
import type { OwnNode } from "../../provider.js";
import { foundNoListener, HostError, messageOf } from "../../../base/errors.js";
import type { ExecResult } from "../../../base/exec.js";
import { NodeShell } from "../../../kubelet/node-shell.js";
import { SHARES_OF_A_LANE } from "./cpu-shares.js";
import { attachCommand, type KeptShells } from "./kept-shell.js";

const CALL_SECONDS = 120;
const FAVOURED_SHARES = 8 * SHARES_OF_A_LANE;
/** The engine gives a stopped container the same status as a paused one, which will answer again. */
const NO_CONTAINER = /is not running|no such container/i;

export interface KindNodeAccess extends OwnNode {
  shell: NodeContainer;
}

/** A kind node, as the container that it is. */
export class NodeContainer extends NodeShell {
  readonly name: string;
  private readonly containers: ContainerRuntimeClient["container"];
  private readonly signal: AbortSignal;
  private readonly shells: KeptShells | undefined;

  constructor(
    client: Pick<ContainerRuntimeClient, "container">,
    name: string,
    signal: AbortSignal,
    shells?: KeptShells,
  ) {
    super();
    this.containers = client.container;
    this.name = name;
    this.signal = signal;
    this.shells = shells;
  }

  exec(command: string[]): Promise<ExecResult> {
    return this.bounded(
      (signal) =>
        this.shells?.exec(command, signal) ?? this.containers.exec(this.containers.getById(this.name), command),
    );
  }

  override async favoured<T>(work: () => Promise<T>): Promise<T> {
    const container = this.containers.getById(this.name);
    // A rootless engine may not set shares.
    const weigh = (CpuShares: number): Promise<unknown> => container.update({ CpuShares }).catch(() => undefined);
    const usual = (await this.bounded(() => container.inspect())).HostConfig.CpuShares || SHARES_OF_A_LANE;
    if (usual >= FAVOURED_SHARES) return work();
    try {
      await this.bounded(() => weigh(FAVOURED_SHARES));
      return await work();
    } finally {
      // The share is taken back after an abort too, which then does not wait for it.
      const restored = weigh(usual);
      await this.bounded(() => restored).catch(() => undefined);
    }
  }

  /** The same node, on which each command is an exec of the engine's. */
  withoutKeptShells(): NodeContainer {
    return new NodeContainer({ container: this.containers }, this.name, this.signal);
  }

  /** Kills the container and starts it again, in one request, so that it is not left stopped if this process ends. */
  async restart(): Promise<void> {
    this.shells?.close();
    await this.bounded(() => this.containers.getById(this.name).restart({ t: 0, signal: "SIGKILL" }));
  }

  /** The standard input and output of a command. Its input ends with the signal. */
  async pipe(command: string[]): Promise<Duplex> {
    const { input, output } = await this.bounded(() => attachCommand(this.containers, this.name, command));
    const close = (): void => void input.destroy();
    this.signal.addEventListener("abort", close, { once: true });
    const pipe: Duplex = new Duplex({
      read: () => void output.resume(),
      write: (chunk: Buffer, _encoding, done) => void input.write(chunk, () => done()),
      final: (done) => void input.end(done),
      destroy: (error, done) => (close(), done(error)),
    });
    output.on("data", (chunk: Buffer) => pipe.push(chunk) || output.pause()).on("end", () => pipe.push(null));
    return pipe;
  }

  /** Copies a local file in. The engine cannot see the node's own mounts, such as /run and /tmp. */
  async copyIn(localFile: string, path: string, mode = 0o644): Promise<void> {
    const { size } = await stat(localFile);
    const archive = pack();
    const fill = async (): Promise<void> => {
      await pipeline(createReadStream(localFile), archive.entry({ name: path.slice(1), size, mode }));
      archive.finalize();
    };
    const stream = Readable.from(archive, { objectMode: false });
    await this.bounded(() =>
      Promise.all([fill(), this.containers.putArchive(this.containers.getById(this.name), stream, "/")]),
    );
  }

  private async bounded<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const error = (seconds: number): Error => new Error(`no answer within ${seconds} s`);
    try {
      return await withDeadline({ patience: CALL_SECONDS, error, signal: this.signal }, work);
    } catch (cause) {
      this.signal.throwIfAborted();
      const unreachable = new HostError(`the node ${this.name} cannot be reached: ${messageOf(cause)}`);
      unreachable.isGone = foundNoListener(cause) || NO_CONTAINER.test(messageOf(cause));
      throw unreachable;
    }
  }
}
