import { Duplex } from "node:stream";

/** `"silence"`: nothing gets through, and nothing says so, as when packets are dropped. `"reset"`: connections are cut. */
export type Partition = "silence" | "reset";

/** The network between the kubelet and a server, which can be partitioned with no firewall rule. */
export class Link {
  partitioned: Partition | undefined;
  /** Each connection, with the deliveries that a silence holds back. */
  private readonly connections: Map<Duplex, (() => void)[]> = new Map();

  /** The server's end of a connection of the kubelet. */
  carry(connection: Duplex): Duplex {
    const held: (() => void)[] = [];
    const deliver = (step: () => void): void => void (this.partitioned ? held.push(step) : step());
    const far = new Duplex({
      read: () => undefined,
      write: (bytes: Buffer, _encoding, done) => deliver(() => connection.write(bytes, () => done())),
      final: (done) => deliver(() => connection.end(done)),
      destroy: (error, done) => (connection.destroy(), done(error)),
    });
    this.connections.set(connection, held);
    connection.on("data", (bytes: Buffer) => deliver(() => far.push(bytes)));
    // What the kubelet sent on a connection that it has given up is never delivered.
    for (const event of ["end", "error"]) connection.on(event, () => connection.destroy());
    connection.on("close", () => (this.connections.delete(connection), far.destroy()));
    if (this.partitioned === "reset") connection.destroy();
    return far;
  }

  partition(kind: Partition): void {
    this.partitioned = kind;
    if (kind === "reset") this.cut();
  }

  heal(): void {
    this.partitioned = undefined;
    for (const held of this.connections.values()) for (const step of held.splice(0)) step();
  }

  /** Ends the present connections, and takes new ones as before. */
  cut(): void {
    for (const connection of this.connections.keys()) connection.destroy();
  }
}
