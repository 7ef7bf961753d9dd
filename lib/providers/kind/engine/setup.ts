import { existsSync } from "node:fs";
import { join } from "node:path";
import { HostError } from "../../../base/errors.js";
import { exec } from "../../../base/exec.js";
import { withLock } from "../../../base/lock.js";
import { homePath } from "../../../base/paths.js";
import type { KubernetesVersion } from "../../../model/version.js";
import { DEBIAN_KEYRING, withDebianPackages } from "./debian.js";
import { upgradeKind } from "./kind-install.js";
import { findProgram, isLinuxRoot, searchPath } from "./programs.js";
import { installTool } from "./tools.js";
import { findUserEngine } from "./user-engine.js";

type Say = (text: string) => void;

// Each is the name of a package and of a program in it.
const ENGINE_PACKAGES = ["containerd", "runc", "iptables"];
const IMAGE_PACKAGES = ["mmdebstrap"];

async function installSystemPackages(names: string[], say: Say, signal: AbortSignal): Promise<void> {
  const missing = names.filter((name) => !findProgram(name));
  if (!existsSync(DEBIAN_KEYRING)) missing.push("debian-archive-keyring");
  if (missing.length === 0) return;
  say(`installing system packages with apt-get: ${missing.join(", ")}`);
  await exec("apt-get", ["update"], { signal });
  // Not abortable: a killed dpkg leaves the host's package database broken.
  await exec("apt-get", ["install", "--yes", "--no-install-recommends", ...missing], {
    env: { DEBIAN_FRONTEND: "noninteractive", PATH: searchPath() },
  });
}

// Debian 12's dockerd asks for every capability in a privileged container, and fails on hosts that lack one.
async function installPrivateEngine(say: Say, signal: AbortSignal): Promise<void> {
  if (existsSync(homePath("bin", "dockerd")) && findProgram("docker")) return;
  say(`installing a private Docker engine from Debian 13 into ${homePath("bin")}`);
  await withDebianPackages("trixie", ["docker.io", "docker-cli"], signal, async (packages) => {
    if (!findProgram("docker")) await installTool(join(packages["docker-cli"].root, "usr/bin/docker"), "docker");
    for (const name of ["docker-proxy", "dockerd"]) {
      const places = ["usr/sbin", "usr/bin", "usr/libexec/docker"].map((at) =>
        join(packages["docker.io"].root, at, name),
      );
      await installTool(places.find(existsSync) ?? name, name);
    }
  });
}

/** Installs what this host lacks, with a kind that can boot the release, saying each thing first. */
export function setUpHost(say: Say, signal: AbortSignal, release?: KubernetesVersion): Promise<void> {
  return withLock("setup", signal, async () => {
    const canInstall = isLinuxRoot() && findProgram("apt-get") !== undefined;
    const needsEngine = (await findUserEngine(signal)) === undefined;
    if (needsEngine && !canInstall) {
      throw new HostError(
        "no Docker engine was found, and a private one can be installed only by root on Debian",
        "Install and start Docker, or set DOCKER_HOST.",
      );
    }
    if (canInstall)
      await installSystemPackages([...(needsEngine ? ENGINE_PACKAGES : []), ...IMAGE_PACKAGES], say, signal);
    if (needsEngine) await installPrivateEngine(say, signal);
    await upgradeKind(say, signal, release);
  });
}
