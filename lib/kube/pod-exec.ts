import { once } from "node:events";
import { PassThrough } from "node:stream";
import { text } from "node:stream/consumers";
import type { V1Status } from "@kubernetes/client-node";
import type { ExecResult } from "../base/exec.js";
import { ApiError } from "./api-error.js";
import type { Connection } from "./connection.js";

export interface ExecTarget {
  namespace: string;
  pod: string;
  container: string;
}

/** The client rejects with the socket's event, whose message is all that is left of the server's answer. */
function handshakeError({ pod }: ExecTarget, { message }: { message: string }): ApiError {
  const status = /Unexpected server response: (\d+)/.exec(message)?.[1];
  if (status === undefined) return new ApiError(`exec in ${pod} failed: ${message}`);
  return new ApiError(`exec in ${pod} answered ${status}`, Number(status), `pods/exec answered ${status}`);
}

export async function execInPod(
  { client, config }: Connection,
  target: ExecTarget,
  command: string[],
  signal: AbortSignal,
): Promise<ExecResult> {
  const { namespace, pod, container } = target;
  const [stdout, stderr] = [new PassThrough(), new PassThrough()];
  const outputs = Promise.all([text(stdout), text(stderr)]);
  let ending: V1Status | undefined;
  const socket = await new client.Exec(config)
    .exec(namespace, pod, container, command, stdout, stderr, null, false, (status) => {
      ending = status;
      // Some servers never answer the client's closing handshake.
      setImmediate(() => socket.terminate());
    })
    .catch((error: { message: string }) => Promise.reject(handshakeError(target, error)));
  try {
    await once(socket, "close", { signal });
  } finally {
    socket.terminate();
  }

  if (!ending) throw new Error("the connection closed before the command ended");
  const { status, details, message } = ending;
  const exitCode = status === "Success" ? 0 : details?.causes?.find(({ reason }) => reason === "ExitCode")?.message;
  if (exitCode === undefined) throw new Error(message);
  const [out, err] = await outputs;
  return { exitCode: Number(exitCode), stdout: out, stderr: err };
}
