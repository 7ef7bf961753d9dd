import { eventually, expect, type TestNode } from "nodeproof";

/** The first byte of each message of the protocol that exec, attach and port-forward use. */
export const CHANNEL = { stdin: 0, stdout: 1, stderr: 2, status: 3, resize: 4 } as const;

/** An open WebSocket to a subresource of a pod. */
export interface Stream {
  messages: Buffer[];
  /** All that has come on a channel so far. */
  received: (channel: number) => string;
  send: (channel: number, text: string) => void;
  close: () => void;
  untilClosed: () => Promise<unknown>;
}

export async function openStream(node: TestNode, path: string, protocol = "v4.channel.k8s.io"): Promise<Stream> {
  const messages: Buffer[] = [];
  const socket = await node.api.socket(path, protocol, (opening) =>
    opening.on("message", (message: Buffer) => messages.push(message)),
  );
  node.defer(() => socket.terminate());
  return {
    messages,
    received: (channel) =>
      Buffer.concat(messages.filter(([first]) => first === channel).map((each) => each.subarray(1))).toString(),
    send: (channel, text) => socket.send(Buffer.concat([Buffer.of(channel), Buffer.from(text)])),
    close: () => socket.close(),
    untilClosed: () =>
      eventually("the stream has ended", () => expect(socket.readyState, "its state").to.be.above(socket.OPEN)),
  };
}
