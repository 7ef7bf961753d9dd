import { once } from "node:events";
import type { RequestOptions } from "node:https";
import { text } from "node:stream/consumers";
import type { WebSocket } from "ws";
import { ApiError, isUnauthorized } from "./api-error.js";
import type { Connection } from "./connection.js";

/** The official client drops the answer to a handshake that is refused, and with it who refused and why. */
export function openSocket(
  connection: Connection,
  path: string,
  protocols: string[],
  listen: (socket: WebSocket) => void,
  signal: AbortSignal,
): Promise<WebSocket> {
  const attempt = async (): Promise<WebSocket> => {
    const { WebSocket } = await import("ws");
    const options: RequestOptions = {};
    await connection.authorize(options);
    const socket = new WebSocket(connection.server.replace(/^http/, "ws") + path, protocols, options);
    // An error after the handshake closes the socket, and shows as that.
    listen(socket.on("error", () => undefined));
    const refused = new Promise<never>((_resolve, reject) =>
      socket.on("unexpected-response", (_request, response) => {
        const what = `GET ${path.replace(/\?.*/, "")}`;
        text(response).then((body) => reject(ApiError.ofAnswer(what, response.statusCode ?? 0, body)), reject);
      }),
    );
    try {
      await Promise.race([once(socket, "open", { signal }), refused]);
      return socket;
    } catch (error) {
      socket.terminate();
      throw error;
    }
  };
  return attempt().catch((error: unknown) => {
    if (!isUnauthorized(error)) throw error;
    connection.config.forgetCredentials();
    return attempt();
  });
}
