import { expect, requiring, useNode, type Requirements } from "nodeproof";
import { bearer, callerWith, secureUrl, statusesOf, statusOf } from "./callers.js";

const PATHS = [
  "/stats/summary",
  "/metrics",
  "/metrics/probes",
  "/logs/",
  "/configz",
  "/healthz",
  "/pods",
  "/runningpods/",
];

const FINE_GRAINED: Requirements = {
  versions: ">=1.32",
  labels: ["KubeletFineGrainedAuthz"],
  byVersion: [{ versions: "1.32", kubelet: { featureGates: { KubeletFineGrainedAuthz: true } } }],
};

/** The paths that each subresource of nodes opens. */
const GRANTS: { subresource: string; opens: string[]; requirements?: Requirements }[] = [
  { subresource: "stats", opens: ["/stats/summary"] },
  { subresource: "metrics", opens: ["/metrics", "/metrics/probes"] },
  { subresource: "log", opens: ["/logs/"] },
  { subresource: "proxy", opens: ["/configz", "/healthz", "/pods", "/runningpods/"] },
  { subresource: "configz", opens: ["/configz"], requirements: FINE_GRAINED },
  { subresource: "healthz", opens: ["/healthz"], requirements: FINE_GRAINED },
  { subresource: "pods", opens: ["/pods", "/runningpods/"], requirements: FINE_GRAINED },
];

describe("NodeStatus", () => {
  describe("the kubelet's port", () => {
    const node = useNode();

    async function statusesFor(caller: string[]): Promise<Record<string, number | undefined>> {
      const statuses = await statusesOf(node, await secureUrl(node), PATHS, ...caller);
      return Object.fromEntries(PATHS.map((path, index) => [path, statuses[index]]));
    }

    const everywhere = (status: number, open: string[] = []): Record<string, number> =>
      Object.fromEntries(PATHS.map((path) => [path, open.includes(path) ? 200 : status]));

    it("answers 401 without credentials or with a made-up token, and 403 to an account with no role", async () => {
      expect(await statusesFor([]), "without credentials").to.deep.equal(everywhere(401));
      expect(await statusesFor(bearer("made-up")), "with a made-up token").to.deep.equal(everywhere(401));
      expect(await statusesFor(await callerWith(node)), "with no role").to.deep.equal(everywhere(403));
    });

    for (const { subresource, opens, requirements = {} } of GRANTS) {
      requiring(requirements).it(`opens only ${opens.join(", ")} to a role for nodes/${subresource}`, async () => {
        expect(await statusesFor(await callerWith(node, { subresource }))).to.deep.equal(everywhere(403, opens));
      });
    }

    it("holds a role to its verb and to the node that it names", async () => {
      const url = `${await secureUrl(node)}/healthz`;
      const [reader, creator, ofOtherNode] = await Promise.all([
        callerWith(node, { subresource: "proxy" }),
        callerWith(node, { subresource: "proxy", verb: "create" }),
        callerWith(node, { subresource: "proxy", nodeName: `${node.name}-other` }),
      ]);

      expect({
        "GET with get": await statusOf(node, url, ...reader),
        "POST with get": await statusOf(node, url, "--request", "POST", ...reader),
        "GET with create": await statusOf(node, url, ...creator),
        "GET with get on another node": await statusOf(node, url, ...ofOtherNode),
      }).to.deep.equal({
        "GET with get": 200,
        "POST with get": 403,
        "GET with create": 403,
        "GET with get on another node": 403,
      });
    });

    requiring({ kubelet: { authentication: { anonymous: { enabled: true } } } }).it(
      "still asks the API server about an anonymous request when those are enabled",
      async () => {
        expect(await statusesFor([])).to.deep.equal(everywhere(403));
      },
    );

    requiring({ kubelet: { authorization: { mode: "AlwaysAllow" } } }).it(
      "lets in any account, and nobody else, under AlwaysAllow",
      async () => {
        expect(await statusesFor(await callerWith(node))).to.deep.equal(everywhere(200));
        expect(await statusesFor([]), "without credentials").to.deep.equal(everywhere(401));
      },
    );

    requiring({ kubelet: { authentication: { webhook: { enabled: false } } } }).it(
      "takes the API server's certificate, and no token, when the webhook is off",
      async () => {
        expect(await node.get("/healthz")).to.equal("ok");
        expect(await statusesFor(await callerWith(node, { subresource: "proxy" }))).to.deep.equal(everywhere(401));
      },
    );
  });
});
