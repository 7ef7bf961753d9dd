import { X509Certificate } from "node:crypto";
import { isIP } from "node:net";
import { check, eventually, expect, nodeTime, requiring, useNode } from "nodeproof";
import { SMOKE } from "../support/labels.js";
import { addressesOf, DAY, Store, type Validity } from "./store.js";

const SIGNER = "kubernetes.io/kubelet-serving";
/** curl's exit code for a failed handshake is 35. A client sends a host's name in its greeting, and an address not. */
const HANDSHAKE = `curl --silent --verbose --insecure --noproxy '*' --max-time 30 --output /dev/null \\
  --resolve "localhost:$2:127.0.0.1" "https://$1:$2/healthz" 2>&1 || [ $? = 35 ]`;

describe("Certificates", () => {
  describe("that the kubelet serves", () => {
    const node = useNode({ versions: ">=1.19", labels: ["Disruptive"] });

    /** Returns a function that dials the kubelet on its own node, and gives the end of the certificate that it shows. */
    async function dialler(): Promise<(host?: "localhost" | "127.0.0.1") => Promise<number | "none">> {
      const port = String(Number((await node.configz()).port));
      return async (host = "127.0.0.1") => {
        const end = /expire date: (.*)/.exec(await node.sh(HANDSHAKE, host, port))?.[1];
        return end ? Date.parse(end) / 1000 : "none";
      };
    }

    const cases: { title: string; validity?: Validity; isServed?: true; labels?: string[] }[] = [
      { title: "are asked for with the node's addresses, and none is shown until one is approved", ...SMOKE },
      {
        title: "are shown near their end until their successor is approved",
        validity: { from: -DAY, until: 3600 },
        isServed: true,
      },
      { title: "are not shown once they have expired, and are asked for anew", validity: { from: -DAY, until: -60 } },
    ];
    for (const { title, validity, isServed, labels = [] } of cases) {
      requiring({ labels: ["RotateKubeletServerCertificate", ...labels] }).it(title, async () => {
        const [store, dial] = [await Store.create(node), await dialler()];
        const end = validity && (await store.put("server", validity));
        const settings = { flags: [`--cert-dir=${store.folder}`], kubelet: { serverTLSBootstrap: true } };
        await node.kubelet.reconfigure(settings, { reachable: false });
        const request = await store.untilRequested(SIGNER);
        expect(await dial(), "the certificate before the approval").to.equal(isServed ? end : "none");
        await store.approve(request);
        const issued = new X509Certificate(await store.untilIssued(request));

        await eventually("the kubelet shows the new certificate", async () =>
          expect(await dial(), "its end").to.equal(Date.parse(issued.validTo) / 1000),
        );
        const covers = (address: string): unknown =>
          isIP(address) ? issued.checkIP(address) : issued.checkHost(address);
        expect(
          (await addressesOf(node)).filter((address) => !covers(address)),
          "the addresses that it lacks",
        ).to.deep.equal([]);
        expect(await node.get("/healthz")).to.equal("ok");
      });
    }

    /** Restarts the kubelet with a certificate that ends at `old`. `write` puts another in its place. */
    async function serveFromFile(): Promise<{ old: number; write: (notAfter: number) => Promise<void> }> {
      const [file, old] = [`${await node.scratchFolder()}/serving.pem`, Math.floor(await nodeTime(node)) + DAY];
      // One file for both, so that the kubelet never reads a key beside another's certificate.
      const write = async (notAfter: number): Promise<void> => {
        const hosts = await addressesOf(node);
        const { certificate, key } = await node.issueCertificate({ commonName: node.name, hosts, notAfter });
        await node.writeFile(file, certificate + key);
      };
      await write(old);
      await node.kubelet.reconfigure({
        kubelet: { tlsCertFile: file, tlsPrivateKeyFile: file, serverTLSBootstrap: null },
      });
      return { old, write };
    }

    it("are those of tlsCertFile and tlsPrivateKeyFile where these are set", async () => {
      const [{ old }, dial] = [await serveFromFile(), await dialler()];

      expect(await dial(), "the end of the certificate").to.equal(old);
    });

    requiring({ versions: ">=1.31", labels: ["ReloadKubeletServerCertificateFile"] }).it(
      "are read again when tlsCertFile changes, for clients that dial a name or an address",
      async () => {
        const [{ old, write }, dial] = [await serveFromFile(), await dialler()];
        const renewed = old + DAY;
        expect([await dial("localhost"), await dial("127.0.0.1")], "the first certificate").to.deep.equal([old, old]);
        await write(renewed);

        await eventually(
          "a client that dials a name gets the new certificate",
          async () => expect(await dial("localhost"), "its end").to.equal(renewed),
          { within: 90 },
        );
        const shown = { [old]: "the old one", [renewed]: "the new one", none: "none" }[await dial("127.0.0.1")];
        check("the certificate for a client that dials an address", shown, (it) => it.to.equal("the new one"));
      },
    );
  });
});
