import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, watch } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { homePath, packageRoot } from "../../lib/base/paths.js";
import { poll } from "../../lib/base/poll.js";
import { nonEmptyLines } from "../../lib/base/text.js";
import { withEngine, type Engine } from "../../lib/providers/kind/engine/engine.js";
import { runCli, startCli, type Ended, type Started } from "./cli.js";
import { expectValidReports, readReport, type Report } from "./report.js";
import { temporaryFolder } from "./temporary.js";

const VERSION = "1.34.3";
export const ON_PACKAGES = ["--kubernetes", VERSION, "--image-source", "packages"];

export interface StartedRun extends Started {
  folder: string;
  /** Waits until a spec has called `mark(name)`, and returns the name of its node. */
  reached: (name: string) => Promise<string>;
  /** Ends a spec's `untilMarked(name)`. */
  mark: (name: string) => void;
  /** Waits for the end, and expects this exit code and valid reports. */
  endsWith: (exitCode: number) => Promise<Report & Ended>;
}

/** Holds what a `with...` function lends, for the tests of this block. */
export function holdDuringBlock<T>(lend: (use: (value: T) => Promise<void>) => Promise<void>): { value: T } {
  const held = {} as { value: T };
  let release = (): Promise<void> => Promise.resolve();
  before(async function () {
    // Added last, so that the block's own hooks have removed their clusters, which would keep the engine running.
    this.test?.parent?.afterAll(() => release());
    held.value = await new Promise<T>((resolve, reject) => {
      const lent: Promise<void> = lend((value) => {
        resolve(value);
        return new Promise<void>((done) => (release = () => (done(), lent)));
      });
      lent.catch(reject);
    });
  });
  return held;
}

/** Holds the host's engine, with the node image on it, for the tests of this block. */
export function useEngine(): { engine: Engine; image: string } {
  const held = {} as { engine: Engine; image: string };
  const engine = holdDuringBlock<Engine>((use) => withEngine(undefined, use));
  before(async () => {
    held.engine = engine.value;
    const built = await runCli(["image", "build", "--kubernetes", VERSION]);
    expect(built.exitCode, built.output).to.equal(0);
    held.image = built.stdout.trim();
  });
  return held;
}

/** A NODEPROOF_HOME of its own, so that a test sees and cleans only its own clusters. */
export class Sandbox {
  readonly env: Record<string, string | undefined>;
  /** Every cluster that was ever recorded here. */
  readonly clusters = new Set<string>();

  constructor(
    readonly engine: Engine,
    readonly home = temporaryFolder(),
  ) {
    // An earlier test that used testcontainers has left its engine in this process's environment.
    this.env = { NODEPROOF_HOME: home, DOCKER_HOST: undefined };
    mkdirSync(join(this.home, "clusters"));
    watch(join(this.home, "clusters"), (_event, name) => name && this.clusters.add(name)).unref();
  }

  /** To nodeproof, that engine is a user's own. The tools and layers of the usual home are shared. */
  static on(engine: Engine): Sandbox {
    const sandbox = new Sandbox(engine);
    sandbox.env.DOCKER_HOST = engine.env.DOCKER_HOST;
    for (const name of ["bin", "layers"]) {
      mkdirSync(homePath(name), { recursive: true });
      symlinkSync(homePath(name), join(sandbox.home, name));
    }
    return sandbox;
  }

  cli(...args: string[]): Promise<Ended> {
    return runCli(args, { env: this.env });
  }

  /** Starts `nodeproof run` on a file of test/fixtures/specs. */
  run(specs: string, args: string[] = [], { subject = ON_PACKAGES, folder = temporaryFolder() } = {}): StartedRun {
    const marks = temporaryFolder();
    const file = join(packageRoot, `test/fixtures/specs/${specs}.spec.ts`);
    const started = startCli(["run", ...subject, "--spec", file, "--report-dir", folder, ...args], {
      env: { ...this.env, TEST_MARKS: marks },
    });
    const readMark = (name: string) => existsSync(join(marks, name)) && readFileSync(join(marks, name), "utf8");
    return {
      ...started,
      folder,
      reached: (name) => started.until(`a spec marks "${name}"`, () => readMark(name) || undefined),
      mark: (name) => mkdirSync(join(marks, name)),
      async endsWith(exitCode) {
        const ended = await started.ended;
        expect(ended.exitCode, ended.output).to.equal(exitCode);
        expect(ended.stderr, "standard error").to.not.match(/^\s+at /m);
        const report = readReport(folder);
        await expectValidReports(report);
        expect(report.run.finishedAt, "the end of the run").to.be.a("string");
        const unfinished = report.run.cases.filter(({ problem }) => problem?.message.startsWith("did not finish"));
        expect(unfinished, "cases without an outcome").to.eql([]);
        return { ...report, ...ended };
      },
    };
  }

  records(): string[] {
    return readdirSync(join(this.home, "clusters"));
  }

  /** The containers of these clusters, running or not. */
  async containers(clusters: Iterable<string> = this.clusters): Promise<string[]> {
    const all = nonEmptyLines(await this.engine.docker(["ps", "--all", "--format", "{{.Names}} {{.Labels}}"]));
    return all.filter((line) => [...clusters].some((name) => line.includes(name))).map((line) => line.split(" ")[0]!);
  }

  /** The command lines of the processes that were started for this home. */
  processes(): string[] {
    return readdirSync("/proc").flatMap((pid) => {
      try {
        const isOurs = readFileSync(`/proc/${pid}/environ`, "utf8").includes(`NODEPROOF_HOME=${this.home}\0`);
        return isOurs ? readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ") : [];
      } catch {
        return [];
      }
    });
  }

  async expectNothingLeft(): Promise<void> {
    expect(this.records(), "records of clusters").to.eql([]);
    expect(await this.containers(), "containers").to.eql([]);
    await this.expectNoProcess();
  }

  /** A process that was killed takes a moment to go. */
  async expectNoProcess(): Promise<void> {
    await poll(() => expect(this.processes().join("\n"), "processes").to.equal(""), { patience: 5 });
  }
}

/** Each spec's outcome, by its title without the suite. */
export function outcomesOf({ specs }: Report): Record<string, string> {
  return Object.fromEntries(specs.map(({ suite, title, outcome }) => [title.slice(suite.length + 1), outcome]));
}
