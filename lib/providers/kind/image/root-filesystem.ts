import { join } from "node:path";
import { HostError } from "../../../base/errors.js";
import { exec } from "../../../base/exec.js";
import { shortHash } from "../../../base/text.js";
import { debianMirror } from "../engine/debian.js";
import { findProgram, isLinuxRoot, searchPath } from "../engine/programs.js";
import { withScratch } from "../engine/scratch.js";
import { cachedImage, type ImageContext } from "./store.js";

const PACKAGES =
  "systemd,systemd-sysv,dbus,containerd,runc,containernetworking-plugins,iptables,iproute2,conntrack,ethtool,kmod,procps,curl,jq";

const OPTIONS = [
  "--variant=minbase",
  `--include=${PACKAGES}`,
  "--dpkgopt=path-exclude=/usr/share/man/*",
  "--dpkgopt=path-exclude=/usr/share/locale/*",
  // With nothing of the host mounted in the build folder, removing a killed build's folder is safe.
  "--skip=chroot/mount",
];

export const ROOT_FILESYSTEM = `nodeproof/root-filesystem:${shortHash(OPTIONS)}`;

/** The Debian system under every node image that is built from packages. */
export function ensureRootFilesystem(context: ImageContext): Promise<string> {
  const { engine, signal, say } = context;
  return cachedImage(context, ROOT_FILESYSTEM, () =>
    withScratch(async (scratch) => {
      if (!findProgram("mmdebstrap")) {
        throw new HostError(
          "a node image from packages needs mmdebstrap, which is not installed",
          "Run `nodeproof setup` as root, or use --image-source registry.",
        );
      }
      say("building the node's root filesystem from Debian packages, once");
      const tarball = join(scratch, "root.tar");
      await exec("mmdebstrap", [...OPTIONS, "bookworm", tarball, await debianMirror(signal)], {
        signal,
        env: { TMPDIR: scratch, PATH: searchPath() },
        patience: 30 * 60,
      }).catch((error: unknown) => {
        if (isLinuxRoot() || !(error instanceof HostError)) throw error;
        throw new HostError(
          `a node image from packages needs root: ${error.message}`,
          "Run `nodeproof image build` as root on the same engine, or use --image-source registry.",
        );
      });
      await engine.docker(["import", "--change", 'CMD ["/sbin/init"]', tarball, ROOT_FILESYSTEM], { signal });
    }),
  );
}
