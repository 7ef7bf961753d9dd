import { expect, pods, requiring, useNode, type PodSpec } from "nodeproof";
import { CONFORMANCE } from "../../support/labels.js";
import { checkSeen, inspect } from "../../support/inspect.js";
import { untilWarning } from "../../support/starts.js";

const NAMES = {
  "the kernel's name": "hostname",
  "/etc/hostname": "cat /etc/hostname",
  "the names of its address": "grep -v -e '^#' -e localhost -e ip6- /etc/hosts | head -n 1 | cut -f 2- | xargs",
};

/** The kernel's limit for a host name. */
const LONGEST_FQDN = 64;
const FQDN = { versions: ">=1.20", labels: [...CONFORMANCE.labels, "SetHostnameAsFQDN"] };

describe("Containers", () => {
  const node = useNode({ access: "pods" });

  async function checkNames(name: string, spec: Partial<PodSpec>, hostname: string, inHosts = hostname): Promise<void> {
    const { seen } = await inspect(node, NAMES, { metadata: { name }, spec });
    checkSeen(seen, { "the kernel's name": hostname, "/etc/hostname": hostname, "the names of its address": inHosts });
  }

  async function domainOf(subdomain: string): Promise<string> {
    const { clusterDomain = "" } = (await node.configz()) as { clusterDomain?: string };
    node.assume(clusterDomain !== "", "a kubelet with a clusterDomain");
    return `${subdomain}.${node.namespace}.svc.${clusterDomain}`;
  }

  /** The host name with which an FQDN in the domain has this many bytes. */
  function hostnameFor(bytes: number, domain: string): string {
    const length = bytes - domain.length - 1;
    node.assume(length > 0, `a clusterDomain that leaves room for a host name in ${bytes} bytes`);
    return "h".repeat(length);
  }

  requiring(CONFORMANCE).it("names a pod's host after the pod", () => checkNames("plain.name", {}, "plain.name"));

  requiring(CONFORMANCE).it(
    "names a pod's host by hostname, and puts the FQDN of its subdomain in the hosts file",
    async () => {
      await checkNames("named", { hostname: "own", subdomain: "sub" }, "own", `own.${await domainOf("sub")} own`);
    },
  );

  it("cuts the name of a pod's host to 63 characters, and lets it not end in a dash", () =>
    checkNames(`${"a".repeat(62)}-and-more`, {}, "a".repeat(62)));

  requiring({ versions: ">=1.34", gates: ["HostnameOverride"] }).it(
    "names a pod's host by hostnameOverride, over its hostname and subdomain",
    () =>
      checkNames(
        "named",
        { hostnameOverride: "own.example.test", hostname: "other", subdomain: "sub" },
        "own.example.test",
      ),
  );

  requiring(FQDN).it("keeps a short host name under setHostnameAsFQDN when the pod has no subdomain", () =>
    checkNames("short", { setHostnameAsFQDN: true }, "short"),
  );

  requiring(FQDN).it("makes an FQDN of 64 bytes the host name under setHostnameAsFQDN", async () => {
    const domain = await domainOf("s");
    const hostname = hostnameFor(LONGEST_FQDN, domain);
    const fqdn = `${hostname}.${domain}`;

    await checkNames("long", { hostname, subdomain: "s", setHostnameAsFQDN: true }, fqdn, `${fqdn} ${hostname}`);
  });

  requiring(FQDN).it(
    "leaves a pod Pending, with a warning, when its host name would be an FQDN of 65 bytes",
    async () => {
      const hostname = hostnameFor(LONGEST_FQDN + 1, await domainOf("s"));
      const pod = await node.submit(pods.idle({ spec: { hostname, subdomain: "s", setHostnameAsFQDN: true } }));
      await untilWarning(pod, "FailedCreatePodSandBox", /FQDN.* too long/);

      expect((await pod.status()).phase).to.equal("Pending");
    },
  );
});
