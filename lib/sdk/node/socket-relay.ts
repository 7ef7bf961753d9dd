import { readFileSync } from "node:fs";
import { Duplex } from "node:stream";
import { HostError } from "../../base/errors.js";
import { fixturePath } from "../../base/paths.js";

const HEADER_BYTES = 9;

/** The letters of fixtures/socket-relay.pl. */
const FRAME = { ready: "R", failed: "F", open: "O", data: "D", end: "E", close: "C", quit: "Q" } as const;

export type RelayMode = "listen" | "loopback" | "connect";

/** The command that runs the other end. Perl is the one program on every kind node that can use a Unix socket. */
export function relayCommand(mode: RelayMode, path: string): string[] {
  return ["perl", "-e", readFileSync(fixturePath("socket-relay.pl"), "utf8"), "--", mode, path];
}

/** Any number of connections of one socket on a node, over the stdin and stdout of one command there. */
export class SocketRelay {
  /** Rejects with the node's own words if the socket cannot be had. */
  readonly ready: Promise<void>;
  private readonly pipe: Duplex;
  private readonly closed: Promise<void>;
  private readonly connections: Map<number, Duplex> = new Map();
  private opened = 0;

  constructor(pipe: Duplex, onConnection?: (connection: Duplex) => void) {
    this.pipe = pipe;
    this.closed = new Promise((resolve) => pipe.once("close", resolve));
    for (const event of ["end", "error"]) pipe.on(event, () => pipe.destroy());
    this.ready = new Promise((resolve, reject) => {
      pipe.once("close", () => {
        reject(new HostError("perl ended before it had opened the socket"));
        for (const connection of this.connections.values()) connection.destroy();
      });
      this.readFrames((type, id, bytes) => {
        if (type === FRAME.ready) resolve();
        if (type === FRAME.failed) reject(new HostError(bytes.toString()));
        if (type === FRAME.open) onConnection?.(this.add(id));
        if (type === FRAME.data) this.connections.get(id)?.push(bytes);
        if (type === FRAME.end) this.connections.get(id)?.push(null);
        if (type === FRAME.close) this.connections.get(id)?.destroy();
      });
    });
  }

  connect(): Duplex {
    const id = ++this.opened;
    this.send(FRAME.open, id);
    return this.pipe.destroyed ? this.add(id).destroy() : this.add(id);
  }

  /** Cuts every connection, and waits until the node has let go of the socket. */
  close(): Promise<void> {
    this.send(FRAME.quit, 0);
    return this.closed;
  }

  private add(id: number): Duplex {
    const connection = new Duplex({
      read: () => undefined,
      write: (bytes: Buffer, _encoding, done) => this.send(FRAME.data, id, bytes, done),
      final: (done) => this.send(FRAME.end, id, undefined, done),
      destroy: (error, done) => {
        this.connections.delete(id);
        this.send(FRAME.close, id);
        done(error);
      },
    });
    this.connections.set(id, connection);
    return connection;
  }

  private send(type: string, id: number, bytes: Buffer = Buffer.alloc(0), done?: () => void): void {
    if (!this.pipe.writable) return done?.();
    const header = Buffer.alloc(HEADER_BYTES, type);
    header.writeUInt32BE(id, 1);
    header.writeUInt32BE(bytes.length, 5);
    this.pipe.write(Buffer.concat([header, bytes]), () => done?.());
  }

  private readFrames(take: (type: string, id: number, bytes: Buffer) => void): void {
    let unread = Buffer.alloc(0);
    this.pipe.on("data", (chunk: Buffer) => {
      unread = Buffer.concat([unread, chunk]);
      while (unread.length >= HEADER_BYTES && unread.length >= HEADER_BYTES + unread.readUInt32BE(5)) {
        const frame = unread.subarray(0, HEADER_BYTES + unread.readUInt32BE(5));
        unread = unread.subarray(frame.length);
        take(frame.toString("latin1", 0, 1), frame.readUInt32BE(1), frame.subarray(HEADER_BYTES));
      }
    });
  }
}
