import { eventually, expect, promptly, requiring, uniqueName, useNode } from "nodeproof";
import { allow, callerWith, secureUrl, statusesOf, statusOf } from "./callers.js";

const AES_128 = ["TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256", "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256"];
const UNREACHABLE = { reachable: false };

/** curl's options for TLS 1.2 with AES keys of this size. */
function withAes(bits: 128 | 256): string[] {
  const suites = ["RSA", "ECDSA"].map((key) => `ECDHE-${key}-AES${bits}-GCM-SHA${bits === 128 ? 256 : 384}`);
  return ["--tls-max", "1.2", "--ciphers", suites.join(":")];
}

describe("NodeStatus", () => {
  describe("the kubelet's server", () => {
    const node = useNode({ labels: ["Disruptive"] });

    async function untilListensOn(...addresses: string[]): Promise<void> {
      const script = `ss --listening --tcp --numeric --processes | awk '/"kubelet"/ { print $4 }'`;
      await eventually("it listens only where it is told to", async () =>
        expect((await node.sh(script)).split("\n"), "its addresses").to.have.members(addresses),
      );
    }

    it("listens on the addresses and ports of its config, and tells the Node its port", async () => {
      const kubelet = { address: "127.0.0.2", port: 10260, healthzBindAddress: "127.0.0.3", healthzPort: 10261 };
      await node.kubelet.reconfigure({ kubelet }, UNREACHABLE);

      await untilListensOn("127.0.0.2:10260", "127.0.0.3:10261");
      await eventually("the Node has the port", async () =>
        expect((await node.object()).status?.daemonEndpoints?.kubeletEndpoint).to.deep.equal({ Port: 10260 }),
      );
    });

    requiring({ versions: ">=1.19" }).it("leaves only the health port without enableServer", async () => {
      await node.kubelet.reconfigure({ kubelet: { enableServer: false } }, UNREACHABLE);

      await untilListensOn("127.0.0.1:10248");
    });

    it("refuses a version of TLS below tlsMinVersion", async () => {
      const url = `${await secureUrl(node)}/healthz`;
      expect(await statusOf(node, url, "--tls-max", "1.2"), "TLS 1.2 by default").to.equal(401);
      await node.kubelet.reconfigure({ kubelet: { tlsMinVersion: "VersionTLS13" } });

      expect(await statusOf(node, url, "--tls-max", "1.2"), "TLS 1.2").to.equal(0);
      expect(await statusOf(node, url), "TLS 1.3").to.equal(401);
    });

    it("refuses a cipher suite that tlsCipherSuites does not list", async () => {
      const url = `${await secureUrl(node)}/healthz`;
      expect(await statusOf(node, url, ...withAes(256)), "AES-256 by default").to.equal(401);
      await node.kubelet.reconfigure({ kubelet: { tlsCipherSuites: AES_128 } });

      expect(await statusOf(node, url, ...withAes(256)), "AES-256").to.equal(0);
      expect(await statusOf(node, url, ...withAes(128)), "AES-128").to.equal(401);
    });

    it("takes a client's certificate only from the authority in clientCAFile", async () => {
      const [url, folder] = [`${await secureUrl(node)}/healthz`, await node.scratchFolder()];
      const now = Date.now() / 1000;
      const { certificate, key } = await node.issueCertificate({
        commonName: "nobody",
        notBefore: now - 600,
        notAfter: now + 3600,
      });
      await node.writeFile(`${folder}/client.pem`, `${certificate}\n${key}`);
      const ask = (): Promise<number> => statusOf(node, url, "--cert", `${folder}/client.pem`);
      expect(await ask(), "under the cluster's authority").to.equal(403);
      const x509 = { clientCAFile: "/var/lib/kubelet/pki/kubelet.crt" };
      await node.kubelet.reconfigure({ kubelet: { authentication: { x509 } } }, UNREACHABLE);

      await eventually("it does not know the client", async () => expect(await ask()).to.equal(401));
    });

    requiring({
      kubelet: {
        authentication: { webhook: { cacheTTL: "1s" } },
        authorization: { webhook: { cacheAuthorizedTTL: "1s", cacheUnauthorizedTTL: "1s" } },
      },
    }).it("remembers a refusal, a grant and a token only for as long as its config says", async () => {
      const [url, name] = [`${await secureUrl(node)}/healthz`, uniqueName("caller")];
      const caller = await callerWith(node, undefined, name);
      // By default they last for 30 s, 5 min and 2 min. The API server itself remembers a token for 10 s.
      const untilAnswer = (status: number): Promise<unknown> =>
        promptly(`seconds until the answer is ${status}`, 20, () =>
          eventually(`the answer is ${status}`, async () =>
            expect(await statusOf(node, url, ...caller)).to.equal(status),
          ),
        );
      await untilAnswer(403);

      const binding = await allow(node, name, { subresource: "proxy" });
      await untilAnswer(200);
      await node.api.delete(binding);
      await untilAnswer(403);
      await node.api.delete(`/api/v1/namespaces/${node.namespace}/serviceaccounts/${name}`);
      await untilAnswer(401);
    });

    it("serves no debugging path without enableDebuggingHandlers, and still its pods", async () => {
      const paths = [
        "/pods",
        "/runningpods/",
        "/debug/pprof/cmdline",
        "/containerLogs/a/b/c",
        "/exec/a/b/c",
        "/attach/a/b/c",
        "/portForward/a/b",
        "/run/a/b/c",
      ];
      const [url, caller] = [await secureUrl(node), await callerWith(node, { subresource: "proxy", verb: "*" })];
      expect(await statusOf(node, `${url}/runningpods/`, ...caller), "by default").to.equal(200);
      await node.kubelet.reconfigure({ kubelet: { enableDebuggingHandlers: false } }, UNREACHABLE);

      await eventually("only /pods answers", async () =>
        expect(await statusesOf(node, url, paths, ...caller)).to.deep.equal([200, ...paths.slice(1).map(() => 405)]),
      );
    });

    requiring({ versions: ">=1.21" }).it("lets nobody set its verbosity without enableDebugFlagsHandler", async () => {
      const caller = await callerWith(node, { subresource: "proxy", verb: "update" });
      const url = `${await secureUrl(node)}/debug/flags/v`;
      const set = (): Promise<number> => statusOf(node, url, "--request", "PUT", "--data", "0", ...caller);
      expect(await set(), "by default").to.equal(200);
      await node.kubelet.reconfigure({ kubelet: { enableDebugFlagsHandler: false } });

      expect(await set()).to.equal(405);
    });

    it("profiles where it blocks only under enableContentionProfiling", async () => {
      const hasStacks = async (): Promise<boolean> => / @ 0x/.test(await node.get("/debug/pprof/block?debug=1"));
      expect(await hasStacks(), "whether it has stacks by default").to.equal(false);
      await node.kubelet.reconfigure({ kubelet: { enableContentionProfiling: true } });

      await eventually("the profile has stacks", hasStacks);
    });
  });
});
