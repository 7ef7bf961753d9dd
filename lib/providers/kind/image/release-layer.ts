import { copyFile, mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { exec } from "../../../base/exec.js";
import { nonEmptyLines } from "../../../base/text.js";
import { withCondaPackages } from "../engine/conda.js";
import { goArchitecture } from "../engine/kind-install.js";
import { versionCatalogue } from "../../../model/catalogue.js";
import { packLayer, writeImageArchive, type ImageDescription } from "./archive.js";
import { debianLayer } from "./debian-layers.js";

/** Names the etcd image in a node image, which kubeadm must be told of. */
export const ETCD_LABEL = "nodeproof.etcd-tag";
export const OWN_REPOSITORY = "nodeproof.test";

const CONTROL_PLANE = ["kube-apiserver", "kube-controller-manager", "kube-scheduler"];
/** Every spec waits on the control plane, which at Go's default spends much of its time on collecting garbage. */
const RARER_COLLECTIONS = "GOGC=300";
const PAUSE = ["sh", "-c", "trap 'exit 0' TERM INT; sleep 2147483647 & wait"];

async function controlPlaneImages(bin: string, version: string, signal: AbortSignal): Promise<ImageDescription[]> {
  const list = ["config", "images", "list", `--kubernetes-version=v${version}`];
  const wanted = nonEmptyLines(await exec(join(bin, "kubeadm"), list, { signal }));
  const libc = await debianLayer("libc6", signal);
  return Promise.all(
    CONTROL_PLANE.map(async (program) => ({
      names: wanted.filter((name) => name.includes(`/${program}:`)),
      architecture: goArchitecture(),
      layers: [libc.file, await packLayer(join(bin, `${program}.tar`), join(bin, ".."), [`bin/${program}`], signal)],
      env: [RARER_COLLECTIONS],
    })),
  );
}

/** Lays out one release's programs and images under `root`, and returns the instructions that describe them. */
export async function stageRelease(root: string, version: string, signal: AbortSignal): Promise<string[]> {
  const kubectl = versionCatalogue().packages.find((release) => release.version === version)?.kubectl ?? version;
  const packages = [`kubernetes-node=${version}`, `kubernetes-server=${version}`, `kubernetes-client=${kubectl}`];
  const [busybox, libc, etcd] = await Promise.all([
    debianLayer("busybox-static", signal),
    debianLayer("libc6", signal),
    debianLayer("etcd-server", signal),
  ]);
  const architecture = goArchitecture();
  const etcdTag = `${etcd.version}-0`;

  await mkdir(join(root, "usr/bin"), { recursive: true });
  await mkdir(join(root, "kind/images"), { recursive: true });
  await writeFile(join(root, "kind/version"), `v${version}`);
  await writeImageArchive(join(root, "kind/images/pause.tar"), [
    { names: [`${OWN_REPOSITORY}/pause:1`], architecture, layers: [busybox.file], command: PAUSE },
  ]);
  await withCondaPackages(packages, signal, async (bin) => {
    for (const program of ["kubelet", "kubeadm", "kubectl"]) {
      await copyFile(join(bin, program), join(root, "usr/bin", program));
    }
    await writeImageArchive(join(root, "kind/images/control-plane.tar"), [
      ...(await controlPlaneImages(bin, version, signal)),
      {
        names: [`${OWN_REPOSITORY}/etcd:${etcdTag}`],
        architecture,
        layers: [libc.file, etcd.file],
        // The cluster is thrown away, and a slow disk would stall the API server.
        env: ["ETCD_UNSAFE_NO_FSYNC=true", RARER_COLLECTIONS],
      },
    ]);
  });
  return [`LABEL ${ETCD_LABEL}=${etcdTag}`];
}
