// Installs the programs that only the tests need, if they are missing.
import { join } from "node:path";
import { explain, HostError } from "../lib/base/errors.js";
import { exec } from "../lib/base/exec.js";
import { homePath } from "../lib/base/paths.js";
import { withCondaPackages } from "../lib/providers/kind/engine/conda.js";
import { findProgram, isLinuxRoot, searchPath } from "../lib/providers/kind/engine/programs.js";
import { installTool } from "../lib/providers/kind/engine/tools.js";
import { findChromium } from "../test/unit/report/chromium.js";

async function installChromium(): Promise<void> {
  if (!isLinuxRoot() || !findProgram("apt-get")) {
    throw new HostError("the tests of index.html need a browser", "Put chromium or google-chrome on PATH.");
  }
  console.log("installing chromium with apt-get");
  await exec("apt-get", ["update"]);
  await exec("apt-get", ["install", "--yes", "--no-install-recommends", "chromium"], {
    env: { DEBIAN_FRONTEND: "noninteractive", PATH: searchPath() },
  });
}

async function installActionlint(): Promise<void> {
  console.log(`installing actionlint from conda-forge into ${homePath("bin")}`);
  await withCondaPackages(["actionlint"], undefined, (bin) => installTool(join(bin, "actionlint"), "actionlint"));
}

try {
  if (!findChromium()) await installChromium();
  if (!findProgram("actionlint")) await installActionlint();
} catch (error) {
  console.error(explain(error));
  process.exitCode = 1;
}
