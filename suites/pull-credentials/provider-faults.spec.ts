import { check, expect, requiring, useNode } from "nodeproof";
import { expectOutcome, loginOf, podOf, privateImage, pullSecret } from "./private-pulls.js";
import { answerTo } from "../support/kubelet-answer.js";
import { installProvider, PROVIDERS, providerSettings, RESPONSE_FILE, responseOf } from "./provider.js";

const INVALID: [what: string, fields: object, words: RegExp][] = [
  ["an unknown field", { matchImage: ["*.nodeproof.test"] }, /unknown field.*matchImage/],
  ["a value of the wrong type", { matchImages: "*.nodeproof.test" }, /matchImages/i],
  ["no images to match", { matchImages: [] }, /matchImages/],
  ["no cache duration", { defaultCacheDuration: undefined }, /defaultCacheDuration/],
  ["an unknown API version", { apiVersion: "credentialprovider.kubelet.k8s.io/v9" }, /apiVersion/],
  ["a name that leaves its folder", { name: "../credential-provider/provider" }, /providers.*name/],
  ["a program that does not exist", { name: "no-such-program" }, /plugin binary .* did not exist/],
];

describe("PullCredentials", () => {
  describe("from a provider", () => {
    const node = useNode(PROVIDERS);

    for (const [what, fields, words] of INVALID) {
      requiring({ labels: ["Disruptive"] }).it(
        `refuses to start with ${what} in its config, and says why`,
        async () => {
          const answer = await answerTo(node.kubelet.reconfigure(await providerSettings(node, fields)));

          check("the kubelet's answer to the config", answer, (it) => it.to.match(words));
        },
      );
    }

    requiring({ labels: ["Disruptive"] }).it("refuses to start with a config that is cut short", async () => {
      const { flags, files } = await providerSettings(node, {});
      const halves = Object.entries(files).map(([path, text]) => [path, text.slice(0, text.length / 2)] as const);

      expect(await node.kubelet.refusal({ flags, files: Object.fromEntries(halves) })).to.include("config.json");
    });

    requiring({ needs: { registry: true } }).it(
      "takes no login from a wrong answer, and still uses a pod's pull secret",
      async () => {
        const { registry, image } = await privateImage(node);
        const calls = await installProvider(node, registry, {}, {});
        const secret = await pullSecret(node, { [registry.host]: loginOf(registry) });
        const valid = { cacheKeyType: "Image" };
        const answers = Object.entries({
          "no JSON": "{",
          "another API version": responseOf(node, registry, { ...valid, apiVersion: "nodeproof.test/v1" }),
          "an unknown cache key": responseOf(node, registry, { cacheKeyType: "Planet" }),
        });

        for (const [what, answer] of answers) {
          const before = (await calls()).length;
          await node.writeFile(RESPONSE_FILE, answer);
          await expectOutcome(node, "refused", { [what]: podOf(image) });
          expect((await calls()).length, "the provider's calls").to.be.above(before);
        }
        await expectOutcome(node, "ran", { "with a secret": podOf(image, [secret]) });
        await node.writeFile(RESPONSE_FILE, responseOf(node, registry, valid));
        await expectOutcome(node, "ran", { "after a right answer": podOf(image) });
      },
    );
  });
});
