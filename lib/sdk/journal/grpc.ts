// As much of HTTP/2 as one gRPC health check needs.
const FRAME = { data: 0, headers: 1, settings: 4 };
const FLAG = { ack: 1, endStream: 1, endHeaders: 4 };

function hex(value: number, bytes: number): string {
  return value.toString(16).padStart(2 * bytes, "0");
}

/** An HTTP/2 frame in hexadecimal. A probe makes one call, which is on stream 1. */
function frame(type: number, flags: number, payload = ""): string {
  const stream = type === FRAME.settings ? 0 : 1;
  return hex(payload.length / 2, 3) + hex(type, 1) + hex(flags, 1) + hex(stream, 4) + payload;
}

/** Headers as HPACK literals. */
function headerBlock(headers: Record<string, string>): string {
  const literal = (text: string): string => hex(text.length, 1) + Buffer.from(text).toString("hex");
  return Object.entries(headers)
    .map(([name, value]) => `00${literal(name)}${literal(value)}`)
    .join("");
}

function healthAnswer(status: "SERVING" | "NOT_SERVING"): string {
  return [
    frame(FRAME.headers, FLAG.endHeaders, headerBlock({ ":status": "200", "content-type": "application/grpc" })),
    frame(FRAME.data, 0, `00${hex(2, 4)}08${status === "SERVING" ? "01" : "02"}`),
    frame(FRAME.headers, FLAG.endHeaders | FLAG.endStream, headerBlock({ "grpc-status": "0" })),
  ].join("");
}

/**
 * The part of a plan that answers a health check as the probe that its service names. After the client's preface come
 * frames, and the service's name begins at the eighth byte of the one with data.
 */
export const GRPC: string = `take() { dd bs=1 count=$1 2>/dev/null | xxd -p | tr -d '\\n'; }
send() { echo "$1" | xxd -r -p; }
on_grpc() {
take 23 >/dev/null; send ${frame(FRAME.settings, 0)}${frame(FRAME.settings, FLAG.ack)}
until [ "\${head:6:2}" = ${hex(FRAME.data, 1)} ]; do
head=$(take 9); [ -n "$head" ] || exit; payload=$(take $((0x\${head:0:6})))
done
if probe "$(send "\${payload:14}")"; then send ${healthAnswer("SERVING")}; else send ${healthAnswer("NOT_SERVING")}; fi
cat >/dev/null
}`;
