import { expect, requiring, useNode, type Registry } from "nodeproof";
import { CONFORMANCE } from "../support/labels.js";
import { expectOutcome, loginOf, podOf, privateImage, pullSecret, wrongLogin } from "./private-pulls.js";

const FOLDER = "/kind/credential-provider";

/** Appends its argument, a variable and the request to a file, and answers with a prepared response. */
const PROVIDER = `#!/bin/sh
echo "$1 $FROM_CONFIG $(cat)" >>${FOLDER}/calls
cat ${FOLDER}/response.json
`;

describe("PullCredentials", () => {
  const node = useNode({ needs: { registry: true } });

  requiring(CONFORMANCE).it("pulls a private image with the node's config.json", async () => {
    const { registry, image } = await privateImage(node);
    await expectOutcome(node, "refused", { "before the node has the file": podOf(image) });
    // The kubelet reads the file once in five minutes, and as it starts.
    const auths = { [registry.host]: loginOf(registry) };
    await node.kubelet.reconfigure({ files: { "/var/lib/kubelet/config.json": JSON.stringify({ auths }) } });

    await expectOutcome(node, "ran", {
      "without a secret": podOf(image),
      "with a wrong secret": podOf(image, [await pullSecret(node, { [registry.host]: wrongLogin(registry) })]),
    });
  });

  describe("from a provider", () => {
    const requirements = { versions: ">=1.24", labels: ["KubeletCredentialProviders"] };

    /** Returns a function that gives the provider's calls so far. */
    async function installProvider(
      registry: Registry,
      matchImages: string[],
      response: object,
    ): Promise<() => Promise<string[]>> {
      const version = node.version.is("<1.26") ? "v1beta1" : "v1";
      const apiVersion = `credentialprovider.kubelet.k8s.io/${version}`;
      const provider = {
        name: "provider",
        apiVersion,
        matchImages,
        defaultCacheDuration: "1h",
        args: ["argument"],
        env: [{ name: "FROM_CONFIG", value: "variable" }],
      };
      const config = {
        apiVersion: `kubelet.config.k8s.io/${version}`,
        kind: "CredentialProviderConfig",
        providers: [provider],
      };
      const answer = {
        apiVersion,
        kind: "CredentialProviderResponse",
        auth: { [registry.host]: loginOf(registry) },
        ...response,
      };
      await node.writeFile(`${FOLDER}/provider`, PROVIDER);
      await node.writeFile(`${FOLDER}/calls`, "");
      await node.sh('chmod +x "$1"', `${FOLDER}/provider`);
      await node.kubelet.reconfigure({
        files: {
          [`${FOLDER}/config.json`]: JSON.stringify(config),
          [`${FOLDER}/response.json`]: JSON.stringify(answer),
        },
        flags: [
          `--image-credential-provider-config=${FOLDER}/config.json`,
          `--image-credential-provider-bin-dir=${FOLDER}`,
        ],
      });
      return async () => (await node.readFile(`${FOLDER}/calls`)).split("\n").filter(Boolean);
    }

    requiring(requirements).it("asks it only for matching images, with its arguments and variables", async () => {
      const { registry, image } = await privateImage(node);
      const other = await registry.push("other/app:1");
      const calls = await installProvider(registry, ["*.nodeproof.test/team"], { cacheKeyType: "Image" });
      await expectOutcome(node, "ran", { "a matching image": podOf(image) });
      await expectOutcome(node, "refused", { "another image": podOf(other.reference) });

      expect(await calls()).to.have.lengthOf(1);
      const [argument, variable, request = "{}"] = (await calls())[0]?.split(" ") ?? [];
      expect([argument, variable]).to.deep.equal(["argument", "variable"]);
      expect(JSON.parse(request)).to.include({
        kind: "CredentialProviderRequest",
        image: registry.reference("team/app"),
      });
    });

    for (const [what, response, wanted] of [
      ["once for a registry with the cache key Registry", { cacheKeyType: "Registry" }, 1],
      ["once for each image with the cache key Image", { cacheKeyType: "Image" }, 2],
      ["for each pull when its answer may not be cached", { cacheKeyType: "Registry", cacheDuration: "0s" }, 3],
    ] as const) {
      requiring(requirements).it(`asks it ${what}`, async () => {
        const { registry, image } = await privateImage(node);
        const other = await registry.push("other/app:1");
        const calls = await installProvider(registry, [registry.host], response);
        for (const each of [image, other.reference, image]) await expectOutcome(node, "ran", { [each]: podOf(each) });

        expect(await calls()).to.have.lengthOf(wanted);
      });
    }
  });
});
