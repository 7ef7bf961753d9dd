import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { connect } from "node:net";
import { join } from "node:path";
import { CoreV1Api } from "@kubernetes/client-node";
import { expect } from "chai";
import { KubeApi } from "../../../lib/kube/api.js";
import { Connection } from "../../../lib/kube/connection.js";
import { answer, listen, serve, writeKubeconfig, type Handler } from "../../support/mock-api-server.js";
import { temporaryFolder } from "../../support/temporary.js";

describe("the API client", () => {
  const closers: (() => void)[] = [];
  afterEach(() => closers.splice(0).forEach((close) => close()));

  async function open(file: string): Promise<KubeApi> {
    const ended = new AbortController();
    closers.push(() => ended.abort());
    return new KubeApi(await Connection.open({ file }), ended.signal);
  }

  async function apiOf(handle: Handler, user?: object, folder = temporaryFolder()): Promise<KubeApi> {
    const { kubeconfig, close } = await serve(folder, handle, user);
    closers.push(close);
    return open(kubeconfig);
  }

  const echo: Handler = (_url, response, { headers }) =>
    answer(response, 200, { authorization: headers.authorization });

  it("uses the current context's token, whatever is wrong with the other contexts", async () => {
    expect(await (await apiOf(echo)).get("/")).to.eql({ authorization: "Bearer mock-token" });
  });

  it("reads a token file beside the kubeconfig, and reads it again when the server refuses its token", async () => {
    const folder = temporaryFolder();
    let valid = "first-token";
    writeFileSync(join(folder, "token"), `${valid}\n`);
    const check: Handler = (_url, response, { headers }) =>
      answer(response, headers.authorization === `Bearer ${valid}` ? 200 : 401, {});
    const api = await apiOf(check, { tokenFile: "token" }, folder);
    await api.get("/");
    writeFileSync(join(folder, "token"), (valid = "second-token"));
    expect(await api.get("/")).to.eql({});
  });

  it("runs a credential plugin beside the kubeconfig once for many requests", async () => {
    const folder = temporaryFolder();
    const script = `#!/bin/sh\necho "$KUBERNETES_EXEC_INFO" >>"$1"\necho '{"status":{"token":"plugin-token"}}'`;
    writeFileSync(join(folder, "plugin"), script, { mode: 0o755 });
    const exec = { apiVersion: "client.authentication.k8s.io/v1", command: "./plugin", args: [join(folder, "runs")] };
    const api = await apiOf(echo, { exec }, folder);
    const answers = await Promise.all([1, 2, 3].map(() => api.get("/")));
    expect(answers).to.eql(Array(3).fill({ authorization: "Bearer plugin-token" }));
    expect(JSON.parse(readFileSync(join(folder, "runs"), "utf8"))).to.include({ kind: "ExecCredential" });
  });

  it("shakes hands once, through a proxy, with certificates by path and another server name", async () => {
    const folder = temporaryFolder();
    const make =
      "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=api.nodeproof.test";
    execFileSync("openssl", make.split(" "), { cwd: folder, stdio: "ignore" });
    const [key, cert] = ["key", "cert"].map((name) => readFileSync(join(folder, name)));
    const counts = { handshakes: 0, tunnels: 0 };
    const secure = createSecureServer({ key, cert, ca: cert, requestCert: true }, (_request, response) =>
      answer(response, 200, { items: [] }),
    );
    const server = await listen(secure.on("secureConnection", () => counts.handshakes++));
    const tunnel = createServer().on("connect", (_request, socket) => {
      counts.tunnels++;
      const onward = connect(server.port, "127.0.0.1", () => socket.write("HTTP/1.1 200 OK\r\n\r\n"));
      socket.pipe(onward.on("error", () => undefined)).pipe(socket.on("error", () => undefined));
    });
    const proxy = await listen(tunnel);
    closers.push(server.close, proxy.close);
    const cluster = {
      server: `https://127.0.0.1:${server.port}`,
      "certificate-authority": "cert",
      "tls-server-name": "api.nodeproof.test",
      "proxy-url": `http://127.0.0.1:${proxy.port}`,
    };
    const api = await open(writeKubeconfig(folder, cluster, { "client-certificate": "cert", "client-key": "key" }));
    for (let round = 0; round < 10; round++) {
      await api.list("/api/v1/nodes");
      await api.client(CoreV1Api).listNode();
    }
    expect(counts).to.eql({ handshakes: 1, tunnels: 1 });
  });

  it("waits as long as a 429 asks, also for a typed client", async () => {
    const times: number[] = [];
    const api = await apiOf((_url, response) =>
      times.push(Date.now()) === 1
        ? answer(response, 429, {}, { "retry-after": "2" })
        : answer(response, 200, { items: [] }),
    );
    expect((await api.client(CoreV1Api).listNode()).items).to.eql([]);
    expect(times[1]! - times[0]!).to.be.at.least(1990);
  });

  it("resumes a watch from the last state or bookmark, and fails when the server has forgotten that", async () => {
    const event = (type: string, resourceVersion: string) => ({ type, object: { metadata: { resourceVersion } } });
    const after: Record<string, object[]> = {
      "1": [event("MODIFIED", "2")],
      "2": [event("MODIFIED", "3"), event("BOOKMARK", "7")],
      "7": [{ type: "ERROR", object: { code: 410, message: "too old resource version" } }],
    };
    const api = await apiOf(({ searchParams }, response) =>
      response.end(after[searchParams.get("resourceVersion")!]!.map((each) => `${JSON.stringify(each)}\n`).join("")),
    );
    const seen: unknown[] = [];
    const follow = async () => {
      for await (const state of api.watch<{ metadata: object }>("/api/v1/nodes", "n", "1")) seen.push(state.metadata);
    };
    expect(await follow().catch((error: Error) => error.message)).to.include("too old resource version");
    expect(seen).to.eql([{ resourceVersion: "2" }, { resourceVersion: "3" }]);
  });
});
