import { InputError } from "../base/errors.js";
import { tryExec } from "../base/exec.js";
import { lastLines } from "../base/text.js";
import { fileSha256 } from "../image/archive.js";
import type { ImageRequest } from "../image/node-image.js";
import { chooseRelease, type ImageSource } from "../image/releases.js";
import { versionCatalogue } from "../model/catalogue.js";
import type { Target } from "../model/results.js";
import { KubernetesVersion } from "../model/version.js";
import type { SubjectOptions } from "./options.js";

/** A kubelet to test, as far as it is known without an engine. */
export interface Subject {
  /** The version as it was asked for, such as 1.34, which is the same on every host. */
  id: string;
  /** What the plan goes by. For a bare minor, the image that is found may be another patch. */
  version: KubernetesVersion;
  request: ImageRequest;
  kubelet?: Target["kubelet"] & { version?: KubernetesVersion };
}

export function subjectOfVersion(version: string, source: ImageSource): Subject {
  const { packages, registry } = chooseRelease(version, source);
  return { id: version, version: KubernetesVersion.of(packages ?? registry ?? version), request: { version, source } };
}

function subjectOfImage(image: string, version: KubernetesVersion): Subject {
  return { id: version.toString(), version, request: { image } };
}

/** The release of a kubelet if there is a node image of it, else its minor. */
function subjectAround(version: KubernetesVersion, source: ImageSource): Subject {
  const series = subjectOfVersion(version.series, source);
  const exact = versionCatalogue().packages.some((release) => release.version === version.toString());
  return exact && source !== "registry" ? subjectOfVersion(version.toString(), source) : series;
}

async function withKubelet(subject: Subject | undefined, file: string, source: ImageSource): Promise<Subject> {
  const { stdout, stderr } = await tryExec(file, ["--version"], { timeoutMs: 10_000 });
  const version = KubernetesVersion.parse(/^Kubernetes (v\S+)/m.exec(stdout)?.[1] ?? "");
  // A binary for another system cannot say what it is, and then the user must.
  const host = subject ?? (version && subjectAround(version, source));
  if (!host) {
    throw new InputError(
      `--kubelet ${file} did not answer --version as a kubelet does: ${lastLines(stdout + stderr, 1) || "no output"}`,
      "Check that it is an executable kubelet, or name its version with --kubernetes.",
    );
  }
  if (version && version.series !== host.version.series) {
    throw new InputError(
      `--kubelet ${file} is version ${version.toString()}, but the cluster would be ${host.id}`,
      `Name a cluster of ${version.series}, or none, and the binary decides.`,
    );
  }
  return { ...host, version: version ?? host.version, kubelet: { file, sha256: await fileSha256(file), version } };
}

/** The kubelets that the options name; none when each suite is to choose. `imageVersion` is asked for --image only. */
export async function namedSubjects(
  { versions, image, imageSource, kubelet }: SubjectOptions,
  imageVersion: (image: string) => KubernetesVersion | Promise<KubernetesVersion>,
): Promise<Subject[]> {
  const subjects = image
    ? [subjectOfImage(image, await imageVersion(image))]
    : versions.map((version) => subjectOfVersion(version, imageSource));
  return kubelet ? [await withKubelet(subjects[0], kubelet, imageSource)] : subjects;
}
