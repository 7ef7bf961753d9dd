import { expect, loggingPod, pods, requiring, uniqueName, useNode, type PodSpec } from "nodeproof";
import { NO_FS_GROUP, OWN_CONTAINERS } from "../support/assumptions.js";
import { KeyObject } from "../support/key-object.js";
import { CONFORMANCE_SMOKE } from "../support/labels.js";
import { filesIn, FS_GROUP, inFolders, outputOf, parseFacts, textsOf } from "./support/files.js";
import { fieldItem, FIRST, SECOND, THIRD } from "./support/sources.js";
import { untilRefreshed } from "./support/waits.js";

interface Claims {
  aud: string[];
  sub: string;
  iat: number;
  exp: number;
  "kubernetes.io": { pod: { name: string; uid: string } };
}

const AUTOMOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";

/** A command that prints a token's claims without its signature, so that no log holds a credential. */
function printClaims(name: string, path: string): string {
  return `echo "${name}: $(cut -d . -f 2 ${path})"`;
}

function parseClaims(encoded = ""): Claims {
  expect(encoded, "a token's claims").to.match(/^eyJ/);
  return JSON.parse(Buffer.from(encoded, "base64url").toString()) as Claims;
}

function tokens(...sources: object[]): Record<string, object> {
  return { tokens: { projected: { sources: sources.map((serviceAccountToken) => ({ serviceAccountToken })) } } };
}

describe("Volumes", () => {
  const node = useNode({ access: "pods" });

  describe("that are projected", () => {
    requiring(CONFORMANCE_SMOKE).it(
      "hold a ConfigMap, a Secret and the pod's fields together, and follow each",
      async () => {
        const configMap = await new KeyObject(node, "ConfigMap").create({ config: FIRST });
        const secret = await new KeyObject(node, "Secret").create({ key: SECOND });
        const sources = [
          { configMap: { name: configMap.name } },
          { secret: { name: uniqueName("absent"), optional: true } },
          { secret: { name: secret.name, items: [{ key: "key", path: "shared/secret" }] } },
          { downwardAPI: { items: [fieldItem("shared/label", "metadata.labels['edition']")] } },
        ];
        const pod = await node.run(
          pods.idle({ volumes: { all: { projected: { sources } } }, labels: { edition: THIRD } }),
        );
        const texts = (config: string, key: string, label: string): Record<string, string> =>
          inFolders(["/all"], { config, "shared/secret": key, "shared/label": label });

        expect(textsOf(await filesIn(pod, ["/all"]))).to.deep.equal(texts(FIRST, SECOND, THIRD));
        await Promise.all([configMap.edit({ config: SECOND }), secret.edit({ key: THIRD })]);
        await pod.patch({ metadata: { labels: { edition: FIRST } } });
        await untilRefreshed(pod, ["/all"], texts(SECOND, THIRD, FIRST));
      },
    );
  });

  describe("of a service account token", () => {
    // Before 1.20, an API server issues such tokens only if it was given an issuer.
    useNode({ versions: ">=1.20" });

    async function withAccount(spec: Partial<PodSpec> = {}): Promise<Partial<PodSpec>> {
      const accounts = `/api/v1/namespaces/${node.namespace}/serviceaccounts`;
      const { metadata } = await node.create(accounts, { metadata: { name: uniqueName("account") } });
      return { serviceAccountName: metadata.name, ...spec };
    }

    it("hold a token of the pod's account for each audience and lifetime", async () => {
      const wanted = [
        { path: "short", audience: "one.test", expirationSeconds: 600 },
        { path: "long", audience: "one.test", expirationSeconds: 1800 },
        { path: "other", audience: "two.test", expirationSeconds: 600 },
        { path: "default", audience: "two.test" },
      ];
      const spec = await withAccount();
      const script = wanted.map(({ path }) => printClaims(path, `/tokens/${path}`)).join("\n");
      const facts = parseFacts(await outputOf(node, loggingPod(script, { volumes: tokens(...wanted), spec })));

      for (const { path, audience, expirationSeconds = 3600 } of wanted) {
        const { aud, sub, iat, exp } = parseClaims(facts[path]);
        expect(aud, `the audience of "${path}"`).to.deep.equal([audience]);
        expect(sub, "its subject").to.equal(`system:serviceaccount:${node.namespace}:${spec.serviceAccountName}`);
        expect(exp - iat, "its lifetime").to.be.closeTo(expirationSeconds, 5);
      }
    });

    it("hold a token that is bound to the pod, and not to an earlier namesake", async () => {
      const options = { volumes: tokens({ path: "token" }), spec: await withAccount() };
      const metadata = { name: uniqueName("namesake") };
      for (const which of ["first", "second"]) {
        const pod = await node.submit({ ...loggingPod(printClaims("claims", "/tokens/token"), options), metadata });
        await pod.untilPhase("Succeeded");
        const bound = parseClaims(parseFacts(await pod.logs()).claims)["kubernetes.io"].pod;

        expect(bound, `the pod in the ${which} token`).to.deep.equal({ name: pod.name, uid: pod.uid });
        await pod.delete();
        await pod.untilGone();
      }
    });

    for (const [whom, securityContext, wanted] of [
      ["the pod's user", { runAsUser: 1000 }, /^600 1000:\d+$/],
      ["the pod's user and fsGroup", { runAsUser: 1000, fsGroup: FS_GROUP }, new RegExp(`^640 1000:${FS_GROUP}$`)],
    ] as const) {
      // The token belongs to a user only if all containers have the same.
      requiring({ assumes: { pod: [...NO_FS_GROUP.assumes.pod, ...OWN_CONTAINERS.assumes.pod] } }).it(
        `let only ${whom} read it`,
        async () => {
          const script = "test -n \"$(cat /tokens/token)\" && stat -L -c '%a %u:%g' /tokens/token";
          const manifest = loggingPod(script, {
            volumes: tokens({ path: "token" }),
            container: { securityContext: { runAsUser: securityContext.runAsUser } },
            spec: await withAccount({ securityContext }),
          });

          expect(await outputOf(node, manifest), "its mode and owner").to.match(wanted);
        },
      );
    }

    requiring({ versions: ">=1.21" }).it(
      "are mounted by default, with the namespace and the cluster's CA",
      async () => {
        const script = `cd ${AUTOMOUNT}; ${printClaims("claims", "token")}
        echo "namespace: $(cat namespace)"; echo "CA: $(grep -m 1 BEGIN ca.crt)"`;
        const spec = await withAccount({ automountServiceAccountToken: undefined });
        const facts = parseFacts(await outputOf(node, loggingPod(script, { spec })));

        expect(facts).to.include({ namespace: node.namespace, CA: "-----BEGIN CERTIFICATE-----" });
        expect(parseClaims(facts.claims).sub).to.equal(
          `system:serviceaccount:${node.namespace}:${spec.serviceAccountName}`,
        );
      },
    );
  });
});
