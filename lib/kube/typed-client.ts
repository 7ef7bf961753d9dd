import type { IncomingHttpHeaders } from "node:http";
import type { ApiConstructor, ApiType, RequestContext, ResponseContext } from "@kubernetes/client-node";
import { parse } from "yaml";
import type { Connection, HttpRequest } from "./connection.js";

export interface Answer {
  status: number;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

/** One of the official client's typed APIs, whose requests are sent by `exchange`. */
export function typedClient<T extends ApiType>(
  { client, server }: Connection,
  type: ApiConstructor<T>,
  exchange: (request: HttpRequest) => Promise<Answer>,
): T {
  const send = async (request: RequestContext): Promise<ResponseContext> => {
    const { "Content-Type": contentType, Accept: accept } = request.getHeaders();
    const sent = request.getBody();
    const { status, headers, body } = await exchange({
      method: request.getHttpMethod(),
      path: request.getUrl().slice(new URL(server).href.replace(/\/$/, "").length),
      // Server-side apply is YAML, and everything else JSON, which is YAML too.
      body: typeof sent === "string" && sent !== "" ? (parse(sent) as unknown) : undefined,
      contentType,
      accept,
    });
    const content = new client.SelfDecodingBody(Promise.resolve(body));
    return new client.ResponseContext(status, headers as Record<string, string>, content);
  };
  const baseServer = new client.ServerConfiguration(server, {});
  return new type(client.createConfiguration({ baseServer, httpApi: client.wrapHttpLibrary({ send }) }));
}
