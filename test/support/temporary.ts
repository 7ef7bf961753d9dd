import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

let root: string | undefined;

/** A new empty folder, which is removed when the tests end. KEEP_TEST_FILES=1 leaves it for a look. */
export function temporaryFolder(): string {
  if (!root) {
    const made = (root = mkdtempSync(join(tmpdir(), "nodeproof-test-")));
    if (!process.env.KEEP_TEST_FILES) process.on("exit", () => rmSync(made, { recursive: true, force: true }));
  }
  return mkdtempSync(join(root, "t"));
}
