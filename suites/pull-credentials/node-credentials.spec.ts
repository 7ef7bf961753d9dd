import { expect, requiring, useNode } from "nodeproof";
import { CONFORMANCE } from "../support/labels.js";
import { expectOutcome, loginOf, podOf, privateImage, pullSecret, wrongLogin } from "./private-pulls.js";
import { installProvider, PROVIDERS } from "./provider.js";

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
    requiring(PROVIDERS).it("asks it only for matching images, with its arguments and variables", async () => {
      const { registry, image } = await privateImage(node);
      const other = await registry.push("other/app:1");
      const calls = await installProvider(
        node,
        registry,
        { matchImages: ["*.nodeproof.test/team"] },
        { cacheKeyType: "Image" },
      );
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
      requiring(PROVIDERS).it(`asks it ${what}`, async () => {
        const { registry, image } = await privateImage(node);
        const other = await registry.push("other/app:1");
        const calls = await installProvider(node, registry, {}, response);
        for (const each of [image, other.reference, image]) await expectOutcome(node, "ran", { [each]: podOf(each) });

        expect(await calls()).to.have.lengthOf(wanted);
      });
    }
  });
});
