import { check, expect, present, requiring, useNode, type PodSpec, type TestPod } from "nodeproof";
import { inspect } from "../../support/inspect.js";
import { untilWarning } from "../../support/starts.js";

interface Resolver {
  nameserver: string[];
  search: string[];
  options: string[];
}

// Nothing is looked up. The addresses are those reserved for documentation.
const NODE_FILE = "/etc/nodeproof-resolv.conf";
const OF_NODE = "# A comment\nnameserver 192.0.2.1\nnameserver 192.0.2.2\nsearch node.test\noptions rotate timeout:2\n";
const CLUSTER = { clusterDNS: ["192.0.2.10"], clusterDomain: "own.test" };

function parse(text: string): Resolver {
  const lines = text.split("\n").map((line) => line.trim().split(/\s+/));
  const wordsOf = (keyword: string): string[] => lines.flatMap(([first, ...rest]) => (first === keyword ? rest : []));
  return { nameserver: wordsOf("nameserver"), search: wordsOf("search"), options: wordsOf("options").sort() };
}

describe("Containers", () => {
  const node = useNode({ assumes: { pod: ["dnsPolicy", "dnsConfig"] }, access: "pods" });

  async function start(spec: Partial<PodSpec>): Promise<{ pod: TestPod; resolver: Resolver }> {
    const { pod, main } = await inspect(node, { file: "cat /etc/resolv.conf" }, { spec });
    return { pod, resolver: parse(present(main.file, "resolv.conf")) };
  }

  async function resolverOf(spec: Partial<PodSpec>): Promise<Resolver> {
    return (await start(spec)).resolver;
  }

  function clusterSearch(domain: string): string[] {
    return [`${node.namespace}.svc.${domain}`, `svc.${domain}`, domain];
  }

  it("gives a pod only its dnsConfig under the DNS policy None", async () => {
    const nameservers = ["192.0.2.53", "2001:db8::53"];
    const searches = ["b.test", "a.test"];
    const options = [{ name: "ndots", value: "2" }, { name: "edns0" }];

    expect(await resolverOf({ dnsPolicy: "None", dnsConfig: { nameservers, searches, options } })).to.deep.equal({
      nameserver: nameservers,
      search: searches,
      options: ["edns0", "ndots:2"],
    });
  });

  it("merges dnsConfig into the cluster's DNS settings under ClusterFirst, without duplicates", async () => {
    const { clusterDNS = [], clusterDomain = "" } = (await node.configz()) as Partial<typeof CLUSTER>;
    node.assume(clusterDNS.length > 0 && clusterDomain !== "", "a kubelet with clusterDNS and clusterDomain");
    const dnsConfig = {
      nameservers: [...clusterDNS.slice(0, 1), "192.0.2.53"],
      searches: [clusterDomain, "extra.test"],
      options: [{ name: "ndots", value: "1" }, { name: "edns0" }],
    };
    const { nameserver, search, options } = await resolverOf({ dnsPolicy: "ClusterFirst", dnsConfig });

    expect(nameserver).to.deep.equal([...clusterDNS, "192.0.2.53"].slice(0, 3));
    // The node's own domains come between the two.
    expect(search.slice(0, 3)).to.deep.equal(clusterSearch(clusterDomain));
    expect(search.slice(3)).to.include("extra.test").and.to.not.include(clusterDomain);
    expect(options).to.deep.equal(["edns0", "ndots:1"]);
  });

  requiring({ versions: ">=1.22", gates: ["ExpandedDNSConfig"] }).it("gives a pod 32 search domains", async () => {
    const searches = Array.from({ length: 32 }, (_, index) => `${"d".repeat(50)}${index}.test`);
    const { search } = await resolverOf({ dnsPolicy: "None", dnsConfig: { nameservers: ["192.0.2.53"], searches } });

    expect(search).to.deep.equal(searches);
  });

  requiring({ versions: ">=1.33", labels: ["RelaxedDNSSearchValidation"] }).it(
    "gives a pod search domains with an underscore, or of a single dot",
    async () => {
      const searches = ["_sip._tcp.a_b.test", "."];
      const { search } = await resolverOf({ dnsPolicy: "None", dnsConfig: { nameservers: ["192.0.2.53"], searches } });

      expect(search).to.deep.equal(searches);
    },
  );

  describe("with the kubelet's resolvConf", () => {
    useNode({
      access: "exclusive",
      kubelet: { ...CLUSTER, resolvConf: NODE_FILE },
      files: { [NODE_FILE]: OF_NODE },
    });

    it("chooses between the node's and the cluster's DNS by dnsPolicy and hostNetwork", async () => {
      const search = [...clusterSearch(CLUSTER.clusterDomain), "node.test"];
      const ofCluster = { nameserver: CLUSTER.clusterDNS, search, options: ["ndots:5"] };
      const rows: [Partial<PodSpec>, Resolver][] = [
        [{ dnsPolicy: "Default" }, parse(OF_NODE)],
        [{ dnsPolicy: "ClusterFirst" }, ofCluster],
        [{ dnsPolicy: "ClusterFirst", hostNetwork: true }, parse(OF_NODE)],
        [{ dnsPolicy: "ClusterFirstWithHostNet", hostNetwork: true }, ofCluster],
      ];
      const resolvers = await Promise.all(rows.map(([spec]) => resolverOf(spec)));

      for (const [index, [spec, expected]] of rows.entries())
        check(`the resolver under ${JSON.stringify(spec)}`, resolvers[index], (it) => it.to.deep.equal(expected));
    });

    requiring({ kubelet: { clusterDNS: null } }).it(
      "falls back to the node's DNS without clusterDNS, keeps three name servers, and warns of both",
      async () => {
        const dnsConfig = { nameservers: ["192.0.2.3", "192.0.2.4"] };
        const { pod, resolver } = await start({ dnsPolicy: "ClusterFirst", dnsConfig });

        expect(resolver).to.deep.equal({ ...parse(OF_NODE), nameserver: ["192.0.2.1", "192.0.2.2", "192.0.2.3"] });
        await untilWarning(pod, "MissingClusterDNS", /Falling back/);
        await untilWarning(pod, "DNSConfigForming", /Nameserver limits/);
      },
    );

    it("takes the last search line of the file, and the options of all its lines", async () => {
      // The kubelet reads the file for each new pod, so this needs no restart.
      const write = (text: string): Promise<string> => node.sh('printf %s "$2" >"$1"', NODE_FILE, text);
      node.defer(() => write(OF_NODE));
      await write(`${OF_NODE}search last.test. .\noptions attempts:4\n`);
      const { search, options } = await resolverOf({ dnsPolicy: "Default" });

      expect(search, "the search domains").to.deep.equal(["last.test"]);
      check("the options", options.join(" "), (it) => it.to.equal("attempts:4 rotate timeout:2"));
    });
  });
});
