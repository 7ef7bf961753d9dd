import { PassThrough } from "node:stream";
import { text } from "node:stream/consumers";
import type { KubeConfig, V1Status } from "@kubernetes/client-node";
import type { ExecResult } from "../base/exec.js";

export interface ExecTarget {
  namespace: string;
  pod: string;
  container: string;
}

export async function execInPod(
  kubeConfig: KubeConfig,
  { namespace, pod, container }: ExecTarget,
  command: string[],
  signal: AbortSignal,
): Promise<ExecResult> {
  const { Exec } = await import("@kubernetes/client-node");
  const streams = [new PassThrough(), new PassThrough()] as const;
  const output = Promise.all([text(streams[0]), text(streams[1])]);
  const status = await new Promise<V1Status>((resolve, reject) => {
    new Exec(kubeConfig).exec(namespace, pod, container, command, ...streams, null, false, resolve).then(
      (socket) => {
        socket.on("close", () => reject(new Error("the connection closed before the command ended")));
        signal.addEventListener("abort", () => socket.terminate());
      },
      // The WebSocket rejects with an event, not an Error.
      (event: { message?: string }) => reject(new Error(event.message)),
    );
  }).finally(() => streams.forEach((stream) => stream.end()));

  const [stdout, stderr] = await output;
  if (status.status === "Success") return { exitCode: 0, stdout, stderr };
  const exitCode = status.details?.causes?.find(({ reason }) => reason === "ExitCode")?.message;
  if (exitCode === undefined) throw new Error(status.message);
  return { exitCode: Number(exitCode), stdout, stderr };
}
