// Before 1.26 the kubelet gives a plugin's socket path as the HTTP/2 :authority. Go's servers take that, and Node's does not.
import { Duplex, Transform } from "node:stream";

const PREFACE_BYTES = 24;
const FRAME_HEADER_BYTES = 9;
const HEADERS_FRAME = 1;
/** In HPACK: a literal value for the static table's first name, which is added to the dynamic table. */
const NEW_AUTHORITY = 0x41;

/** Where the authority's value is, with its length. Go's client puts only :method, :scheme and :path before it. */
function findAuthority(block: Buffer): [start: number, end: number] | undefined {
  for (let at = 0; at < block.length;) {
    const isIndexed = block[at]! >= 0x80;
    const end = isIndexed ? at + 1 : at + 2 + (block[at + 1]! & 0x7f);
    if (block[at] === NEW_AUTHORITY) return [at + 1, end];
    at = end;
  }
  return undefined;
}

/** The start of a connection with a plain name as its first request's authority. Undefined until that request is all there. */
function withPlainAuthority(sent: Buffer): Buffer | undefined {
  for (let at = PREFACE_BYTES; at + FRAME_HEADER_BYTES <= sent.length;) {
    const [block, length] = [at + FRAME_HEADER_BYTES, sent.readUIntBE(at, 3)];
    if (block + length > sent.length) return undefined;
    if (sent[at + 3] === HEADERS_FRAME) {
      const [start, end] = findAuthority(sent.subarray(block, block + length)) ?? [];
      if (start === undefined || end === undefined) return sent;
      // Later requests refer to this entry. A shorter one only lets the server remember more than the client expects.
      const plain = Buffer.from("\x01a");
      const changed = Buffer.concat([sent.subarray(0, block + start), plain, sent.subarray(block + end)]);
      changed.writeUIntBE(length - (end - start) + plain.length, at, 3);
      return changed;
    }
    at = block + length;
  }
  return undefined;
}

/** A kubelet's connection, as Node's HTTP/2 server can take it. */
export function withValidAuthority(connection: Duplex): Duplex {
  let held: Buffer | undefined = Buffer.alloc(0);
  const requests = new Transform({
    transform(chunk: Buffer, _encoding, done): void {
      if (!held) return done(null, chunk);
      held = Buffer.concat([held, chunk]);
      const changed = withPlainAuthority(held);
      if (changed) held = undefined;
      done(null, changed);
    },
  });
  connection.on("close", () => requests.destroy()).pipe(requests);
  return Duplex.from({ readable: requests, writable: connection }).on("error", () => undefined);
}
