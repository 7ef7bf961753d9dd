import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "chai";
import { tryExec } from "../../../lib/base/exec.js";
import { packageRoot } from "../../../lib/base/paths.js";
import { resultsSchema, type CaseResult, type Run } from "../../../lib/model/results.js";

export interface Verified {
  exitCode: number;
  output: string;
  /** Absent when no report was written. */
  run?: Run;
  caseOf: (id: string) => CaseResult | undefined;
}

/** Runs `nodeproof verify` from the project's root. */
export async function verify(args: string[], input?: string, env?: Record<string, string>): Promise<Verified> {
  const folder = mkdtempSync(join(tmpdir(), "nodeproof-verify-"));
  try {
    const command = ["--import", "tsx", "lib/cli/main.ts", "verify", "--report-dir", folder, ...args];
    const { exitCode, stdout, stderr } = await tryExec(process.execPath, command, { cwd: packageRoot, input, env });
    const run = stdout.includes("Reports: ")
      ? resultsSchema.parse(JSON.parse(readFileSync(join(folder, "results.json"), "utf8"))).runs[0]
      : undefined;
    return { exitCode, output: `${stdout}\n${stderr}`, run, caseOf: (id) => run?.cases.find((one) => one.id === id) };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

export interface Example {
  args: string[];
  exitCode: number;
  lines: string[];
}

/** The console blocks of the guide: a command, excerpts of its output, and `$ echo $?` with the exit code. */
export function documentedExamples(): Example[] {
  const guide = readFileSync(join(packageRoot, "docs/verify.md"), "utf8");
  return [...guide.matchAll(/```console\n(.*?)```/gs)].map(([, block = ""]) => {
    const [, command, output = "", exitCode] =
      /^\$ nodeproof verify (.*?)\n(.*)\$ echo \$\?\n(\d+)\n$/s.exec(block) ?? [];
    if (command === undefined) throw new Error(`this example of the guide cannot be run: ${block}`);
    return {
      args: command.split(" "),
      exitCode: Number(exitCode),
      lines: output.split("\n").filter((line) => line !== "..."),
    };
  });
}

/** Runs an example of the guide, and expects what the guide shows. */
export async function runExample({ args, exitCode, lines }: Example, ...more: string[]): Promise<Verified> {
  const squeezed = (text: string): string => text.replace(/\s+/g, " ").trim();
  const result = await verify([...args, ...more]);
  expect(result.exitCode, result.output).to.equal(exitCode);
  for (const line of lines) expect(squeezed(result.output)).to.include(squeezed(line));
  return result;
}

/** The one live example that fits in the integration tests. The nightly tests run the others. */
export function isIntegrationExample({ args }: Example): boolean {
  return args.join(" ") === "examples/verify/per-node.yaml";
}
