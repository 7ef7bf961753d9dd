import { KeyObject, webcrypto, X509Certificate } from "node:crypto";
import { once } from "node:events";
import { connect, createSecureServer, type ClientHttp2Session, type ServerHttp2Stream } from "node:http2";
import { createServer, type AddressInfo, type Server } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { BasicConstraintsExtension, X509CertificateGenerator } from "@peculiar/x509";
import { expect } from "chai";
import fc from "fast-check";
import { Calls } from "../../../lib/sdk/drivers/calls.js";
import { issueCertificate, type KeyPair } from "../../../lib/sdk/node/certificates.js";
import { serveLoopback } from "../../../lib/sdk/node/sockets.js";
import { apiProxy } from "../../../lib/sdk/relays/api-proxy.js";
import { parseApiRequest, type ApiRequest } from "../../../lib/sdk/relays/api-request.js";
import { Link } from "../../../lib/sdk/relays/link.js";
import { useLocalNode } from "../../support/local-node.js";

const RSA = {
  name: "RSASSA-PKCS1-v1_5",
  modulusLength: 2048,
  publicExponent: new Uint8Array([1, 0, 1]),
  hash: "SHA-256",
};
const EC = { name: "ECDSA", namedCurve: "P-256" };
const KUBELET = { commonName: "system:node:worker", organization: "system:nodes" };
const POD = "/api/v1/namespaces/team/pods/web";

async function newAuthority(algorithm: typeof RSA | typeof EC = EC): Promise<KeyPair> {
  const keys = await webcrypto.subtle.generateKey(algorithm, true, ["sign", "verify"]);
  const extensions = [new BasicConstraintsExtension(true, undefined, true)];
  const certificate = await X509CertificateGenerator.createSelfSigned({ name: "CN=kubernetes", keys, extensions });
  const key = KeyObject.from(keys.privateKey).export({ format: "pem", type: "pkcs8" }).toString();
  return { certificate: certificate.toString("pem"), key };
}

async function until(test: () => unknown) {
  while (!test()) await sleep(5);
}

async function listen(server: Server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return (server.address() as AddressInfo).port;
}

describe("an issued certificate", () => {
  for (const algorithm of [RSA, EC]) {
    it(`has the asked names and times, from a CA with an ${algorithm.name} key`, async () => {
      const authority = await newAuthority(algorithm);
      const asked = { ...KUBELET, hosts: ["worker", "127.0.0.1", "::1"], notBefore: 1e9, notAfter: 1e9 + 20 };
      const issued = new X509Certificate((await issueCertificate(authority, asked)).certificate);

      expect(issued.verify(new X509Certificate(authority.certificate).publicKey)).to.equal(true);
      expect(issued.subject).to.equal("O=system:nodes\nCN=system:node:worker");
      expect(issued.subjectAltName).to.equal("DNS:worker, IP Address:127.0.0.1, IP Address:0:0:0:0:0:0:0:1");
      expect([issued.validFrom, issued.validTo].map((time) => Date.parse(time) / 1000)).to.eql([1e9, 1e9 + 20]);
    });
  }
});

describe("a request to the API server", () => {
  for (const [line, wanted] of Object.entries({
    [`PATCH ${POD}/status`]: "patch pods/status team web",
    "GET /api/v1/pods?fieldSelector=spec.nodeName%3Dworker&watch=true": "watch pods",
    "GET /api/v1/namespaces/team/secrets?fieldSelector=metadata.name%3Dkey&limit=500": "list secrets team key",
    "POST /api/v1/nodes": "create nodes",
    "PUT /apis/coordination.k8s.io/v1/namespaces/leases/leases/worker?timeout=10s": "update leases leases worker",
    "GET /api/v1/namespaces/team": "get namespaces team",
    "GET /healthz?timeout=1s": "get /healthz",
  })) {
    it(`${line} is "${wanted}"`, () => {
      const [method, path] = line.split(" ");
      const { verb, resource, namespace, name } = parseApiRequest(method, path, Buffer.alloc(0));

      expect([verb, resource, namespace, name].filter(Boolean).join(" ")).to.equal(wanted);
    });
  }

  it("keeps any path, whatever its body", () => {
    const keeps = (path: string, body: Uint8Array) => parseApiRequest("GET", path, Buffer.from(body)).path === path;
    fc.assert(fc.property(fc.oneof(fc.string(), fc.webPath()), fc.uint8Array(), keeps), { seed: 1 });
  });
});

describe("the relay before the API server", () => {
  const { node } = useLocalNode();

  async function start() {
    const authority = await newAuthority();
    const ca = authority.certificate;
    const serving = await issueCertificate(authority, { commonName: "server", hosts: ["127.0.0.1"] });
    const client = await issueCertificate(authority, KUBELET);
    const done: string[] = [];
    const watches = new Set<ServerHttp2Stream>();
    const server = createSecureServer({ ca, cert: serving.certificate, key: serving.key, requestCert: true });
    server.on("sessionError", () => undefined);
    server.on("stream", async (stream, { ":path": path = "" }) => {
      stream.on("error", () => undefined).on("close", () => watches.delete(stream));
      stream.respond({ ":status": path.endsWith("missing") ? 404 : 200 });
      if (path.includes("watch")) return void watches.add(stream);
      let body = "";
      await once(
        stream.on("data", (bytes) => (body += bytes)),
        "end",
      );
      done.push(body);
      stream.end(`answer to ${body}`);
    });
    const upstream = await listen(server);
    node.defer(() => server.close());

    const spare = createServer();
    const port = await listen(spare);
    spare.close();
    const [calls, link] = [new Calls<ApiRequest>(), new Link()];
    const route = { server: `https://127.0.0.1:${upstream}`, authority: ca, serving, calls };
    const accept = apiProxy({ ...route, client: { ...client, ...KUBELET } });
    await serveLoopback(node, port, (connection) => accept(link.carry(connection)));

    const dial = ({ certificate: cert, key }: Partial<KeyPair> = client) => {
      const session = connect(`https://127.0.0.1:${port}`, { ca, cert, key }).on("error", () => undefined);
      node.defer(() => session.destroy());
      return session;
    };
    const patch = (session: ClientHttp2Session, body: string, path = POD) =>
      new Promise<string>((resolve) => {
        const stream = session.request({ ":method": "PATCH", ":path": path });
        let isAnswered = false;
        stream.on("error", () => undefined).on("close", () => isAnswered || resolve("cut"));
        stream.on("response", async (headers) => {
          isAnswered = true;
          resolve(`${headers[":status"]} ${await text(stream)}`);
        });
        stream.end(body);
      });
    return { authority, calls, link, done, watches, dial, patch };
  }

  it("passes on answers and refusals of any size, and records them", async () => {
    const { calls, dial, patch } = await start();
    const [session, large] = [dial(), "x".repeat(1 << 20)];

    expect(await patch(session, '{"a":1}')).to.equal('200 answer to {"a":1}');
    expect(await patch(session, "b", `${POD}-missing`)).to.equal("404 answer to b");
    expect((await patch(session, large)) === `200 answer to ${large}`).to.equal(true);
    expect(calls.of("patch pods").map(({ request, outcome }) => [request.body, outcome])).to.eql([
      [{ a: 1 }, "OK"],
      [undefined, 404],
      [undefined, "OK"],
    ]);
  });

  it("passes on the body of a DELETE", async () => {
    const { dial } = await start();
    const stream = dial().request({ ":method": "DELETE", ":path": POD }, { endStream: false });

    expect(await text(stream.end("options"))).to.equal("answer to options");
  });

  it("fails a request with a Status, before or after the server has carried it out", async () => {
    const { calls, done, dial, patch } = await start();
    const session = dial();
    calls.inject({ method: "patch pods", times: 1, fail: 403 });
    calls.inject({ method: "patch pods", times: 1, loseAnswer: 504 });

    expect(await patch(session, "first")).to.match(/^403 \{"kind":"Status".*"reason":"Forbidden"/);
    expect(await patch(session, "second")).to.match(/^504 .*"reason":"Timeout"/);
    expect(done).to.eql(["second"]);
  });

  it("streams a watch, and ends it at the server when it is cut", async () => {
    const { calls, link, watches, dial } = await start();
    const watch = dial().request({ ":path": "/api/v1/pods?watch=true" });
    watch.on("error", () => undefined);
    await once(watch, "response");
    [...watches][0].write("news");

    expect(String(await once(watch, "data"))).to.equal("news");
    link.cut();
    await until(() => watches.size === 0);
    expect(calls.of("watch pods")[0].outcome).to.equal("abandoned");
  });

  it("holds everything in a silent partition, and then delivers what the kubelet still waits for", async () => {
    const { link, done, dial, patch } = await start();
    const [patient, impatient] = [dial(), dial()];
    await Promise.all([patch(patient, "before"), patch(impatient, "before")]);
    link.partition("silence");
    const answers = Promise.all([patch(patient, "old"), patch(dial(), "new")]);
    void patch(impatient, "given up");
    await sleep(100);
    impatient.destroy();
    await sleep(200);

    expect(done).to.eql(["before", "before"]);
    link.heal();
    expect(await answers).to.eql(["200 answer to old", "200 answer to new"]);
    expect(done).to.not.include("given up");
  });

  it("resets each connection until a partition has healed", async () => {
    const { link, dial, patch } = await start();
    link.partition("reset");
    expect(await patch(dial(), "a")).to.equal("cut");
    link.heal();
    expect(await patch(dial(), "b")).to.equal("200 answer to b");
  });

  it("lends the kubelet's identity to nobody else", async () => {
    const { authority, done, dial, patch } = await start();
    const other = await issueCertificate(authority, { commonName: "system:node:other" });
    const foreign = await issueCertificate(await newAuthority(), KUBELET);

    for (const caller of [{}, other, foreign]) expect(await patch(dial(caller), "a")).to.equal("cut");
    expect(done).to.eql([]);
  });
});
