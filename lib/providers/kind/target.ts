import { InputError } from "../../base/errors.js";
import { tryExec } from "../../base/exec.js";
import { lastLines } from "../../base/text.js";
import { fileSha256 } from "./image/archive.js";
import type { ImageRequest } from "./image/node-image.js";
import { chooseRelease, type ImageSource } from "./image/releases.js";
import { isUnproven, versionCatalogue } from "../../model/catalogue.js";
import type { Target } from "../../model/results.js";
import { KubernetesVersion } from "../../model/version.js";

/** What is to be tested. */
export interface TargetOptions {
  /** Each a minor or a full version, without the v. */
  versions: string[];
  image?: string;
  imageSource: ImageSource;
  /** The registry, and the path in it, that stands for Docker Hub. */
  mirror?: string;
  /** The absolute path of a kubelet binary. */
  kubelet?: string;
}

/** A kubelet to test, as far as it is known without an engine. */
export interface KindTarget {
  /** The version as it was asked for, such as 1.34, which is the same on every host. */
  id: string;
  /** What the plan goes by. For a bare minor, the image that is found may be another patch. */
  version: KubernetesVersion;
  request: ImageRequest;
  kubelet?: Target["kubelet"] & { version?: KubernetesVersion };
}

export function targetOfVersion(version: string, source: ImageSource): KindTarget {
  const request = { version, source };
  const { packages, registry } = chooseRelease(request);
  return { id: version, version: KubernetesVersion.of(packages ?? registry ?? version), request };
}

function targetOfImage(image: string, version: KubernetesVersion): KindTarget {
  return { id: version.toString(), version, request: { image } };
}

/** The release of a kubelet if there is a node image of it, else its minor. */
function targetAround(version: KubernetesVersion, source: ImageSource): KindTarget {
  const { series } = version;
  // A minor for which there may be no image yet, such as master's, runs in an earlier cluster.
  if (isUnproven(version)) return { id: series, version, request: { version: series, source, orEarlier: true } };
  const exact = versionCatalogue().packages.some((release) => release.version === version.toString());
  return targetOfVersion(exact && source !== "registry" ? version.toString() : series, source);
}

/** What a kubelet binary says that it is. A plain `go build` stamps no version, and says v0.0.0-master. */
async function askVersion(file: string): Promise<{ version?: KubernetesVersion; isUnstamped: boolean; said: string }> {
  const { stdout, stderr } = await tryExec(file, ["--version"], { patience: 10 });
  const text = /^Kubernetes (v\S+)/m.exec(stdout)?.[1] ?? "";
  const isUnstamped = text.startsWith("v0.0.0");
  const said = lastLines(stdout + stderr, 1) || "no output";
  return { version: isUnstamped ? undefined : KubernetesVersion.parse(text), isUnstamped, said };
}

async function targetOfKubelet(
  file: string,
  options: TargetOptions,
  image: KindTarget | undefined,
): Promise<KindTarget> {
  const { imageSource } = options;
  const [named] = options.versions;
  const { isUnstamped, said, ...asked } = await askVersion(file);
  const newest = KubernetesVersion.of(versionCatalogue().newest);
  const version =
    asked.version ?? (isUnstamped && !image && (named ?? newest.series) === newest.series ? newest : undefined);

  let cluster = image;
  if (named && !(version && isUnproven(version) && named === version.series))
    cluster = targetOfVersion(named, imageSource);
  cluster ??= version && targetAround(version, imageSource);
  // A binary for another system cannot say what it is, and then the user must.
  if (!cluster) {
    throw new InputError(
      `--kubelet ${file} did not answer --version as a kubelet does: ${said}`,
      "Check that it is an executable kubelet, or name its version with --kubernetes.",
    );
  }
  const mayDiffer = version && isUnproven(version) && version.minor > cluster.version.minor;
  if (version && version.series !== cluster.version.series && !mayDiffer) {
    throw new InputError(
      `--kubelet ${file} is version ${version.toString()}, but the cluster would be ${cluster.id}`,
      `Name a cluster of ${version.series}, or none, and the binary decides.`,
    );
  }
  return {
    ...cluster,
    version: version ?? cluster.version,
    kubelet: { file, sha256: await fileSha256(file), version },
  };
}

/** The kubelets that the options name; none when each suite is to choose. `imageVersion` is asked for --image only. */
export async function namedTargets(
  options: TargetOptions,
  imageVersion: (image: string) => KubernetesVersion | Promise<KubernetesVersion>,
): Promise<KindTarget[]> {
  const { versions, image, imageSource, kubelet } = options;
  const ofImage = image ? targetOfImage(image, await imageVersion(image)) : undefined;
  if (kubelet) return [await targetOfKubelet(kubelet, options, ofImage)];
  return ofImage ? [ofImage] : versions.map((version) => targetOfVersion(version, imageSource));
}
