// The volumes of nodeproof's own CSI driver: folders that it bind-mounts, and files behind loop devices.
import PQueue from "p-queue";
import { shortHash } from "../../../base/text.js";
import type { TestNode } from "../../handles/test-node.js";
import type { CsiRequest } from "./protocol.js";

/** Each script gets the volume's own path, its staging path, its target path, and "ro" or "rw". Each may be repeated. */
const SCRIPTS = {
  stage: 'mkdir -p "$1"; mountpoint -q "$2" || mount --bind "$1" "$2"',
  unstage: '! mountpoint -q "$2" || umount "$2"',
  publish: `
    if [ -z "$2" ]; then mkdir -p "$1"; elif ! mountpoint -q "$2"; then echo "the volume is not staged" >&2; exit 1; fi
    mkdir -p "$3"; mountpoint -q "$3" || mount --bind -o "$4" "\${2:-$1}" "$3"`,
  publishDevice: `
    [ -e "$1.img" ] || truncate --size 1M "$1.img"
    device=$(losetup --find --show --nooverlap "$1.img")
    [ -e "$3" ] || touch "$3"; [ -b "$3" ] || mount --bind "$device" "$3"`,
  unpublish: '! findmnt --mountpoint "$3" >/dev/null || umount "$3"; rm -rf --one-file-system "$3"',
};

export function storageHandlers(
  node: TestNode,
  folder: string,
): Record<string, (request: CsiRequest) => Promise<void>> {
  // A call that the kubelet has given up may still be at work when the next arrives.
  const queue = new PQueue({ concurrency: 1 });
  const run = async (script: string, request: CsiRequest): Promise<void> => {
    const { volumeId = "", stagingPath = "", targetPath = "", readOnly } = request;
    const own = `${folder}/${shortHash(volumeId, 12)}`;
    await queue.add(() => node.sh(script, own, stagingPath, targetPath, readOnly ? "ro" : "rw"));
  };
  return {
    NodeStageVolume: async (request) => void (request.capability?.block ?? (await run(SCRIPTS.stage, request))),
    NodeUnstageVolume: (request) => run(SCRIPTS.unstage, request),
    NodePublishVolume: (request) => run(request.capability?.block ? SCRIPTS.publishDevice : SCRIPTS.publish, request),
    NodeUnpublishVolume: (request) => run(SCRIPTS.unpublish, request),
  };
}
