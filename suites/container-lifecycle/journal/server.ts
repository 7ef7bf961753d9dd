import { functionsOf } from "./shell.js";

export const PORT = 8080;

/**
 * Scripts by path. Each can read $target and $headers, and set $status and $location. A gRPC health check asks for the
 * path that is named like its service, which is serving if the status stays 200.
 */
export type Routes = Record<string, string>;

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

/** After the client's preface come frames. The service's name begins at the eighth byte of the one with data. */
const GRPC = `
  take 23 >/dev/null; send ${frame(FRAME.settings, 0)}${frame(FRAME.settings, FLAG.ack)}
  until [ "\${head:6:2}" = ${hex(FRAME.data, 1)} ]; do
    head=$(take 9); [ -n "$head" ] || exit; payload=$(take $((0x\${head:0:6})))
  done
  target=/$(send "\${payload:14}"); route
  if [ $status = 200 ]; then send ${healthAnswer("SERVING")}; else send ${healthAnswer("NOT_SERVING")}; fi`;

const HTTP = `
  read -r method target version
  while read -r line && [ \${#line} -gt 1 ]; do headers="$headers|\${line%?}"; done
  route; answer`;

/** Tells a TCP probe, TLS, gRPC and HTTP apart by the first byte. busybox cannot finish a TLS handshake. */
function handler(name: string, routes: Routes): string {
  const cases = Object.entries(routes).map(([path, script]) => `${path}) ${script};;`);
  return `${functionsOf(name)}
take() { dd bs=1 count=$1 2>/dev/null | xxd -p | tr -d '\\n'; }
send() { echo "$1" | xxd -r -p; }
route() { status=200; case \${target%%\\?*} in ${cases.join("\n")} *) status=404; say has no route for "$target";; esac; }
answer() { printf 'HTTP/1.1 %s X\\r\\nLocation: %s\\r\\nContent-Length: 0\\r\\nConnection: close\\r\\n\\r\\n' $status "$location"; }
case $(take 1) in
  "") say accepts a connection;;
  16) say is greeted with TLS; status=400; answer;;
  50) ${GRPC};;
  *) ${HTTP};;
esac
cat >/dev/null`;
}

/** A script that starts a server in the background, as the process $server. */
export function serve(name: string, port: number, routes: Routes): string {
  return `cat >/tmp/handler <<'END'\n${handler(name, routes)}\nEND\nnc -ll -p ${port} -e sh /tmp/handler & server=$!`;
}

/** A script that waits until a server listens. */
export function awaitPort(port: number): string {
  return `until netstat -ltn 2>/dev/null | grep -q ":${port} "; do sleep 0.1; done`;
}

/** A route that writes down each request, as "gets TARGET |NAME: VALUE|...". */
export const RECORD = 'say gets "$target" "$headers"';

/** The values of a header in the step of a recorded request. */
export function headerValues(step: string, name: string): string[] {
  const prefix = `${name.toLowerCase()}:`;
  return step
    .split("|")
    .filter((header) => header.toLowerCase().startsWith(prefix))
    .map((header) => header.slice(prefix.length).trim());
}
