import { withEngine } from "../../providers/kind/engine/engine.js";
import { resolveNodeImage } from "../../providers/kind/image/node-image.js";
import { versionCatalogue } from "../../model/catalogue.js";
import { KubernetesVersion } from "../../model/version.js";
import { namedTargets, targetOfVersion, type KindTarget, type TargetOptions } from "../../providers/kind/target.js";
import { show, type Diagnostic } from "../diagnostic.js";
import type { Located } from "../read/located.js";

/** The kubelet that a file is verified on. */
export interface ConfigTarget {
  target: KindTarget;
  /** The version is only the default, because the image's tag names none and no engine may be asked. */
  isGuessed: boolean;
  /** A build from packages that stands in for an official image which the file names, under --image-source packages. */
  standIn?: string;
  /** The images that the file names, and that are not booted. */
  otherImages: string[];
  diagnostics: Diagnostic[];
}

const OFFICIAL_IMAGE = /^(docker\.io\/)?kindest\/node:/;

function versionInTag(image: string): KubernetesVersion | undefined {
  return KubernetesVersion.parse(/:v(1\.\d+\.\d+)[^/]*$/.exec(image.split("@")[0]!)?.[1] ?? "");
}

function packagedLike(version: KubernetesVersion): string | undefined {
  const packaged = versionCatalogue().packages.map((release) => release.version);
  return (
    packaged.find((one) => one === version.toString()) ??
    packaged.findLast((one) => one.startsWith(`${version.series}.`))
  );
}

/** The options decide; else the first image that the file names; else the default version. */
export async function chooseKubelet(
  options: TargetOptions & { offline: boolean },
  cluster: Located | undefined,
  signal: AbortSignal,
): Promise<ConfigTarget> {
  const { versions, mirror, offline } = options;
  // Offline no image is needed, so it does not matter which source has one.
  const imageSource = offline ? "auto" : options.imageSource;
  const named = (cluster?.at("nodes")?.items ?? []).flatMap((node) =>
    node.textAt("image") ? [node.at("image")!] : [],
  );
  const image = options.image ?? (versions.length === 0 ? named[0]?.textAt() : undefined);
  const tagged = image === undefined ? undefined : versionInTag(image);
  const byDefault = (): KindTarget => targetOfVersion(versionCatalogue().default, imageSource);
  const versionOf = async (image: string): Promise<KubernetesVersion> => {
    if (tagged || offline) return tagged ?? byDefault().version;
    return (
      await withEngine(signal, (engine) =>
        resolveNodeImage({ engine, signal, mirror, say: () => undefined }, { image }),
      )
    ).version;
  };
  const [target = byDefault()] = await namedTargets({ ...options, image, imageSource }, versionOf);
  const mayBuild = !options.image && imageSource === "packages" && OFFICIAL_IMAGE.test(image ?? "");
  const message = `every node is verified on ${image ? show(image) : `Kubernetes ${target.id}`}, not on this image`;
  const standIn = mayBuild && tagged ? packagedLike(tagged) : undefined;
  return {
    target,
    isGuessed: image !== undefined && !tagged && offline,
    standIn,
    otherImages: [...new Set(named.map((at) => at.textAt()))].filter((one) => standIn !== undefined || one !== image),
    diagnostics: named.filter((at) => at.textAt() !== image).map((at) => ({ severity: "warning", at, message })),
  };
}
