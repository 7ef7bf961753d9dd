import { isIPv6 } from "node:net";
import {
  check,
  expect,
  journaled,
  journaledPod,
  present,
  requiring,
  useNode,
  type Actions,
  type Container,
  type TestPod,
} from "nodeproof";
import { forEachKind } from "../support/journaled.js";
import { CONFORMANCE, SMOKE } from "../support/labels.js";
import { headerValues, PORT } from "../support/requests.js";

type Headers = Record<string, string[]>;

async function addressOf(pod: TestPod): Promise<string> {
  return present((await pod.status()).podIP, "the pod's address");
}

describe("Probes", () => {
  const node = useNode({ access: "pods" });

  /** The requests of a readiness probe with the first headers, and of a liveness probe with the second. */
  async function requestsWith(first: Headers, second: Headers): Promise<[string, string]> {
    const probe = (path: string, headers: Headers): object => {
      const httpHeaders = Object.entries(headers).flatMap(([name, values]) => values.map((value) => ({ name, value })));
      return { httpGet: { port: "web", path, httpHeaders } };
    };
    const main = journaled("main", {
      ports: [
        { name: "other", containerPort: 9090 },
        { name: "web", containerPort: PORT },
      ],
      routes: { "/first": [], "/second": [] },
      probes: { readiness: probe("/first?a=1&b=%2F", first), liveness: probe("second", second) },
    });
    const pod = await node.submit(journaledPod({ containers: [main] }));
    await pod.journal.until("main gets /first?a=1&b=%2F");
    const journal = await pod.journal.until("main gets /second");
    return [journal.steps(/gets \/first/)[0] ?? "", journal.steps(/gets \/second/)[0] ?? ""];
  }

  requiring(SMOKE).it("sends the path, query and headers of an HTTP probe to its named port", async () => {
    const custom = {
      Host: ["example.test"],
      "User-Agent": ["mine/1"],
      Accept: ["text/plain"],
      "X-Twice": ["a", "b c"],
    };
    const [plain, customised] = await requestsWith({}, custom);

    expect(headerValues(plain, "User-Agent").join(), "the default User-Agent").to.match(/^kube-probe\/[^,]*$/);
    expect(headerValues(plain, "Host").join(), "the default Host").to.match(new RegExp(`:${PORT}$`));
    for (const [name, values] of Object.entries(custom))
      expect(headerValues(customised, name), name).to.deep.equal(values);
  });

  requiring({ versions: ">=1.21" }).it(
    "sends Accept by default, and leaves out a default header that is set to nothing",
    async () => {
      const [plain, emptied] = await requestsWith({}, { Accept: [""], "User-Agent": [""] });

      expect(headerValues(plain, "Accept"), "the default Accept").to.deep.equal(["*/*"]);
      expect(
        [...headerValues(emptied, "Accept"), ...headerValues(emptied, "User-Agent")],
        "the emptied headers",
      ).to.deep.equal([]);
    },
  );

  it("lets a header replace a default one whatever the case of its name", async () => {
    const [control, lower] = await requestsWith({ "User-Agent": ["mine/1"] }, { "user-agent": ["mine/1"] });

    expect(headerValues(control, "User-Agent"), "the control").to.deep.equal(["mine/1"]);
    const agents = headerValues(lower, "User-Agent").map((agent) => agent.replace(/^kube-probe.*/, "the default"));
    check("the user agents", agents.sort().join(" and "), (it) => it.to.equal("mine/1"));
  });

  it("takes an HTTP status from 200 to 399 as a pass, and any other as a failure", async () => {
    const statuses = [204, 204, 204, 304, 304, 304, 399, 399, 399, 400, 404, 503];
    const answer = statuses.reduceRight<Actions>(
      (later, status, index) => ({
        if: ["main answers", index + 1],
        then: later,
        else: [{ status }, { say: `answers ${status}` }],
      }),
      [],
    );
    const main = journaled("main", {
      routes: { "/liveness": answer },
      probes: { liveness: { failureThreshold: 3 } },
    });
    const journal = await (await node.submit(journaledPod({ containers: [main] }))).journal.until("main gets SIGTERM");

    expect(journal.before("main gets SIGTERM").steps(/answers/)).to.deep.equal(
      statuses.map((status) => `main answers ${status}`),
    );
  });

  it("opens an HTTPS probe with TLS, and does not fall back to HTTP", async () => {
    const probes = { readiness: { httpGet: { port: PORT, path: "/readiness", scheme: "HTTPS" } } };
    const pod = await node.submit(journaledPod({ containers: [journaled("main", { probes })] }));
    const journal = await pod.journal.until("main is greeted with TLS", 3);

    expect(journal.count("main readiness probe"), "the requests without TLS").to.equal(0);
    expect((await pod.containerStatus()).ready, "whether it is ready").to.equal(false);
  });

  it("sends HTTP and TCP probes to the host that they name", async () => {
    const target = await node.run(journaledPod({ containers: [journaled("main", { routes: { "/remote": [] } })] }));
    const [host, timing] = [await addressOf(target), { periodSeconds: 1, timeoutSeconds: 30 }];
    const main = journaled("main", {
      readinessProbe: { ...timing, httpGet: { host, port: PORT, path: "/remote" } },
      livenessProbe: { ...timing, tcpSocket: { host, port: PORT } },
    });
    // From 1.34 the baseline Pod Security level forbids the field.
    await node.run(journaledPod({ containers: [main] }), { restricted: false });

    await target.journal.until("main gets /remote");
    await target.journal.until("main accepts a connection");
  });

  forEachKind((kind) => {
    requiring(CONFORMANCE).it(
      "follows an HTTP probe's redirect on the same host, and takes one to another host as a pass",
      async () => {
        const redirecting = (location: string): Container =>
          journaled("probed", {
            routes: {
              "/liveness": [{ say: "redirects" }, { status: 302, location }],
              "/moved": [{ say: "is followed" }, { if: ["probed starts", 2], else: { status: 500 } }],
              "/foreign": [{ say: "is followed from afar" }, { status: 500 }],
            },
            probes: { liveness: {} },
          });
        const local = await node.submit(kind.pod([redirecting("/moved")]));
        (await local.journal.until("probed starts", 2)).expectOrder(
          "probed redirects",
          "probed is followed",
          "probed gets SIGTERM",
        );

        const address = await addressOf(local);
        const remote = await node.submit(
          kind.pod([redirecting(`http://${isIPv6(address) ? `[${address}]` : address}:${PORT}/foreign`)]),
        );
        expect((await remote.journal.until("probed redirects", 3)).count("probed gets SIGTERM"), "its kills").to.equal(
          0,
        );
        await remote.untilEvent("ProbeWarning");
        expect(
          (await local.journal.read("probed")).count("probed is followed from afar"),
          "the requests to the other host",
        ).to.equal(0);
      },
    );
  });
});
