import { register } from "node:module";
import { pathToFileURL } from "node:url";
import Mocha from "mocha";
import { InputError, messageOf } from "../../base/errors.js";
import { requirementsSchema } from "../../model/requirements.js";
import { assertRan } from "../../sdk/declare/arguments.js";
import { accessOf, exclusiveRequirement, innermost } from "../../sdk/declare/requirements.js";
import { sharedState } from "../../sdk/declare/shared-state.js";
import type { DeclaredSpec } from "./protocol.js";

export interface LoadedSpec extends DeclaredSpec {
  test: Mocha.Test;
  /** From the root to the spec's own block. */
  suites: Mocha.Suite[];
}

type Describe = (title: string, body?: (this: Mocha.Suite) => void) => Mocha.Suite;

function refuseOnly(): never {
  throw new InputError(".only would silently drop the other specs", "Remove it, and select with --grep.");
}

/** Makes mocha's globals for one file, and keeps track of which block's body is running, for `useNode`. */
function installGlobals(mocha: Mocha, file: string): void {
  const open: Mocha.Suite[] = [];
  const tracking =
    (original: Describe): Describe =>
    (title, body) =>
      original(title, function () {
        open.push(this);
        const returned: unknown = body?.call(this);
        open.pop();
        if (returned instanceof Promise) throw new Error(`the body of describe("${title}") must not be async`);
        assertRan(`the body of describe("${title}")`, returned);
      });
  mocha.suite.emit("pre-require", globalThis, file, mocha);
  const tracked = Object.assign(tracking(describe), {
    skip: tracking(describe.skip as Describe),
    only: refuseOnly,
  });
  Object.assign(globalThis, { describe: tracked, context: tracked, xdescribe: tracked.skip });
  Object.assign(it, { only: refuseOnly });
  sharedState.openSuite = () => open.at(-1);
}

function collect(suite: Mocha.Suite, outer: Mocha.Suite[]): LoadedSpec[] {
  const suites = [...outer, suite];
  const own = suite.tests.map((test) => ({
    test,
    suites,
    suite: test.titlePath()[0] ?? "",
    title: test.fullTitle(),
    file: test.file ?? "",
    requirements: [...suites, test].flatMap((owner) => sharedState.requirements.get(owner) ?? []),
  }));
  return [...own, ...suite.suites.flatMap((inner) => collect(inner, suites))];
}

function whyNotJson(value: unknown): string | undefined {
  try {
    JSON.stringify(value);
    return undefined;
  } catch (error) {
    return messageOf(error).split("\n")[0];
  }
}

function beyondAccess(requirements: LoadedSpec["requirements"]): string | undefined {
  const access = accessOf(requirements);
  const field = access === "exclusive" ? undefined : exclusiveRequirement(requirements);
  return field && `${field} needs \`access: "exclusive"\`, and the spec declares "${access}"`;
}

function validate(specs: LoadedSpec[]): void {
  const files = new Map<string, string>();
  for (const { title, file, requirements } of specs) {
    for (const each of new Set([title, innermost(requirements, "formerTitle") ?? title])) {
      const twin = files.get(each);
      if (twin)
        throw new InputError(`two specs have the title "${each}", in ${twin} and ${file}`, "Give each its own.");
      files.set(each, file);
    }
    const issue = requirements.map((layer) => requirementsSchema.safeParse(layer).error?.issues[0]).find(Boolean);
    const wrong = issue
      ? [...issue.path.map(String), issue.message].join(": ")
      : (whyNotJson(requirements) ?? beyondAccess(requirements));
    if (wrong) {
      throw new InputError(
        `${file}: the requirements of "${title}" are wrong: ${wrong}`,
        "docs/writing-specs.md lists the requirements.",
      );
    }
  }
}

export async function loadSpecs(files: string[]): Promise<LoadedSpec[]> {
  const mocha = new Mocha({ timeout: 0 });
  sharedState.isLoadedByNodeproof = true;
  if (files.some((file) => /\.m[jt]s$/.test(file))) register("./own-package.js", import.meta.url);
  for (const file of files) {
    installGlobals(mocha, file);
    try {
      await import(pathToFileURL(file).href);
    } catch (error) {
      const cause = messageOf(error).split("\nRequire stack")[0];
      const uninstalled = /Cannot find (package|module) 'nodeproof'/.test(messageOf(error));
      const fix = uninstalled
        ? "Install nodeproof in the project that holds the spec."
        : "Mend the file, or leave it out of --spec.";
      throw new InputError(`${file} cannot be loaded: ${cause}`, error instanceof InputError ? error.fix : fix);
    }
  }
  sharedState.openSuite = undefined;
  const specs = collect(mocha.suite, []);
  validate(specs);
  return specs;
}
