// Sonobuoy's worker sends the file that the file `done` names. Without that it waits five minutes, and gives no cause.
import { mkdtemp, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { explain } from "../../base/errors.js";
import { replaceFile } from "../../base/whole-file.js";
import type { Verdict } from "../../model/verdict.js";
import { junitOfError } from "../../report/junit.js";
import { openAccount } from "./account.js";
import { assertArguments, pack, runAndPack, verdictOf } from "./command.js";

const RESULTS = "/tmp/sonobuoy/results";

/** With no JUnit file, Sonobuoy would call the plugin's result unknown. */
async function packError(message: string, archive: string): Promise<void> {
  const folder = await mkdtemp(join(tmpdir(), "nodeproof-"));
  const [name, content] = junitOfError(message);
  await writeFile(join(folder, name), content);
  await pack(folder, archive);
}

export async function runPlugin(args: string[]): Promise<Verdict> {
  const results = process.env.SONOBUOY_RESULTS_DIR || process.env.RESULTS_DIR || RESULTS;
  const archive = join(results, "nodeproof.tar.gz");
  const attempt = async (): ReturnType<typeof runAndPack> => {
    assertArguments(args);
    return runAndPack(args, await openAccount(), archive);
  };
  try {
    const ending = await attempt().catch(async (error: unknown) => {
      await packError(explain(error), archive);
      throw error;
    });
    if (!ending.hasReport)
      await packError(ending.error?.message ?? `nodeproof ended with ${ending.exitCode}, and wrote no report`, archive);
    return verdictOf(ending);
  } finally {
    await replaceFile(join(results, "done"), archive);
  }
}
