import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import type { Engine } from "../../lib/providers/kind/engine/engine.js";
import { runCli } from "./cli.js";
import { temporaryFolder } from "./temporary.js";

/** A copy of a release's real kubelet in which each text is replaced by another of the same length. */
export async function alteredKubelet(engine: Engine, version: string, texts: Record<string, string>): Promise<string> {
  const file = join(temporaryFolder(), "kubelet");
  const image = (await runCli(["image", "build", "--kubernetes", version])).stdout.trim();
  const container = await engine.docker(["create", image]);
  await engine.docker(["cp", `${container}:/usr/bin/kubelet`, file]);
  await engine.docker(["rm", "--volumes", container]);
  const binary = readFileSync(file);
  for (const [text, replacement] of Object.entries(texts)) {
    expect(binary.includes(text), `the binary has "${text}"`).to.equal(true);
    expect(replacement).to.have.lengthOf(text.length);
    for (let at = binary.indexOf(text); at >= 0; at = binary.indexOf(text, at + 1)) binary.write(replacement, at);
  }
  writeFileSync(file, binary);
  return file;
}
