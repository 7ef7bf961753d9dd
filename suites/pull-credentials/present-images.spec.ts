import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { check, expect, pods, requiring, uniqueName, useNode, type Registry } from "nodeproof";
import { expectOutcome, loginOf, outcomeOf, podOf, privateImage, pullSecret, wrongLogin } from "./private-pulls.js";

const VERIFYING = { featureGates: { KubeletEnsureSecretPulledImages: true } };
const GATED = { versions: ">=1.33", labels: ["KubeletEnsureSecretPulledImages"] };

describe("PullCredentials", () => {
  describe("for an image that is on the node", () => {
    const node = useNode({ needs: { registry: true } });

    async function pulledWithSecret(): Promise<{ registry: Registry; image: string; secret: string }> {
      const { registry, image } = await privateImage(node);
      const secret = await pullSecret(node, { [registry.host]: loginOf(registry) });
      await expectOutcome(node, "ran", { "the first pod": podOf(image, [secret], "IfNotPresent") });
      return { registry, image, secret };
    }

    requiring({
      byVersion: [
        { versions: ">=1.33", kubelet: { ...VERIFYING, imagePullCredentialsVerificationPolicy: "NeverVerify" } },
      ],
    }).it("asks for none where they are not verified", async () => {
      const { image } = await pulledWithSecret();

      await expectOutcome(node, "ran", {
        IfNotPresent: podOf(image, [], "IfNotPresent"),
        Never: podOf(image, [], "Never"),
      });
    });

    requiring({ ...GATED, kubelet: VERIFYING, labels: [...GATED.labels, "Disruptive"] }).it(
      "lets only pods with the credentials of its pull use it, also after a restart of the kubelet",
      async () => {
        const { registry, image, secret } = await pulledWithSecret();
        const wrong = await pullSecret(node, { [registry.host]: wrongLogin(registry) });
        await expectOutcome(node, "refused", { "without a secret": podOf(image, [], "IfNotPresent") });
        await node.kubelet.restart();

        await expectOutcome(node, "refused", { "with a wrong secret": podOf(image, [wrong], "IfNotPresent") });
        await expectOutcome(node, "not on the node", { "Never, without a secret": podOf(image, [], "Never") });
        await expectOutcome(node, "ran", { "Never, with the secret": podOf(image, [secret], "Never") });
      },
    );

    requiring({
      ...GATED,
      kubelet: {
        ...VERIFYING,
        imagePullCredentialsVerificationPolicy: "NeverVerifyAllowlistedImages",
        preloadedImagesVerificationAllowlist: ["nodeproof.test/listed", "nodeproof.test/folder/*"],
      },
    }).it("lets a pod use a preloaded one only if it is on the allowlist", async () => {
      const outcomeFor = async (name: string): Promise<string> => {
        const image = `nodeproof.test/${name}:1`;
        node.defer(() => node.sh('ctr --namespace k8s.io images remove "$1"', image));
        await node.sh('ctr --namespace k8s.io images tag "$1" "$2"', pods.image, image);
        return outcomeOf(await node.submit(pods.script("true", { container: { image } })));
      };

      expect(await outcomeFor("folder/any"), "one that a pattern matches").to.equal("ran");
      expect(await outcomeFor("unlisted"), "one that is not listed").to.equal("not on the node");
      check("the image that is listed by its name", await outcomeFor("listed"), (it) => it.to.equal("ran"));
    });

    it("asks for none when it was loaded from an archive", async () => {
      const image = `nodeproof.test/${uniqueName("loaded")}:1`;
      const onNode = `${await node.scratchFolder()}/image.tar`;
      const script = `ctr() { command ctr --namespace k8s.io images "$@"; }
        ctr tag "$1" "$2"; ctr export "$3" "$2"; ctr remove "$2"`;
      await node.sh(script, pods.image, image, onNode);
      const folder = await mkdtemp(join(tmpdir(), "nodeproof-image-"));
      node.defer(() => rm(folder, { recursive: true }));
      await writeFile(join(folder, "image.tar"), await node.readBytes(onNode));
      const manifest = pods.script("true", { container: { image, imagePullPolicy: "Never" } });
      await expectOutcome(node, "not on the node", { "before it is loaded": manifest });
      // A later pod's status could give this name for the workload's image.
      node.defer(() => node.sh('ctr --namespace k8s.io images remove "$1"', image));
      await node.loadImage(join(folder, "image.tar"));

      await expectOutcome(node, "ran", { "once it is loaded": manifest });
    });
  });
});
