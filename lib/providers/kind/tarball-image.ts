import { HostError, InputError } from "../../base/errors.js";
import { tryExec } from "../../base/exec.js";
import { lastLines } from "../../base/text.js";
import { fileSha256 } from "./image/archive.js";
import { cachedImage, type ImageContext } from "./image/store.js";
import { runKind } from "./kind.js";

export async function assertServerTarball(file: string, signal: AbortSignal): Promise<void> {
  const { exitCode, stdout } = await tryExec("tar", ["-tzf", file], { signal });
  if (exitCode === 0 && /^(\.\/)?kubernetes\/server\/bin\/kubelet$/m.test(stdout)) return;
  throw new InputError(
    `${file} is not a Kubernetes server tarball: ${exitCode === 0 ? "it has no kubernetes/server/bin/kubelet" : "it is not a whole .tar.gz"}`,
    "Give a release's kubernetes-server-linux-ARCH.tar.gz.",
  );
}

/** Builds a node image with `kind build node-image`, which pulls kind's base image and the add-ons' images. */
export async function buildFromTarball(context: ImageContext, file: string): Promise<string> {
  if (context.engine.sealed) {
    throw new HostError(
      "an image from a tarball needs kind's base image, and the private engine is sealed and reaches no registry",
      "Build it on a Docker engine of your own, or run the tarball's kubelet with --kubelet.",
    );
  }
  const tag = `nodeproof/node:tarball-${(await fileSha256(file)).slice(0, 12)}`;
  return cachedImage(context, tag, async () => {
    context.say(`building ${tag} with kind`);
    const { exitCode, stderr } = await runKind(
      context,
      ["build", "node-image", "--type", "file", "--image", tag, file],
      60 * 60_000,
    );
    if (exitCode !== 0) throw new HostError(`kind could not build the image:\n${lastLines(stderr, 8)}`);
  });
}
