import { once } from "node:events";
import type { V1Status } from "@kubernetes/client-node";
import type { ExecResult } from "../base/exec.js";
import type { Connection } from "./connection.js";

export interface ExecTarget {
  namespace: string;
  pod: string;
  container: string;
}

/** The first byte of each message names its channel. */
const CHANNELS = { stdout: 1, stderr: 2, status: 3 };

export async function execInPod(
  connection: Connection,
  { namespace, pod, container }: ExecTarget,
  command: string[],
  signal: AbortSignal,
): Promise<ExecResult> {
  const query = new URLSearchParams({ container, stdout: "true", stderr: "true" });
  for (const word of command) query.append("command", word);
  const path = `/api/v1/namespaces/${namespace}/pods/${pod}/exec?${query.toString()}`;
  const socket = await connection.webSocket(path, "v4.channel.k8s.io");
  const messages: Buffer[] = [];
  const textOf = (channel: number): string =>
    Buffer.concat(messages.filter(([first]) => first === channel).map((message) => message.subarray(1))).toString();
  socket.on("message", (message: Buffer) => {
    messages.push(message);
    if (message[0] === CHANNELS.status && message.length > 1) socket.terminate();
  });
  try {
    await once(socket, "close", { signal });
  } finally {
    socket.on("error", () => undefined).terminate();
  }

  const ending = textOf(CHANNELS.status);
  if (!ending) throw new Error("the connection closed before the command ended");
  const { status, details, message } = JSON.parse(ending) as V1Status;
  const exitCode = status === "Success" ? 0 : details?.causes?.find(({ reason }) => reason === "ExitCode")?.message;
  if (exitCode === undefined) throw new Error(message);
  return { exitCode: Number(exitCode), stdout: textOf(CHANNELS.stdout), stderr: textOf(CHANNELS.stderr) };
}
