import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Writable } from "node:stream";
import type { CaseResult, Outcome, Results, Run, Surface, Target } from "../../../lib/model/results.js";
import { resultsOf } from "../../../lib/report/store/stored.js";

export const STARTED = "2026-01-05T02:00:00.000Z";

/** Markup of every format, terminal sequences, and characters that XML forbids. */
export const NASTY =
  "</script><img src=x onerror=\"document.title='run'\"> &lt; ]]> [a](http://x.invalid) **b** | `c` ``` \u001b[31m\u0000\ud800 end";

export function result(claim: string, outcome: Outcome = "passed", rest: Partial<CaseResult> = {}): CaseResult {
  const problem = outcome === "passed" || outcome === "flaky" ? undefined : { message: `${claim} went wrong` };
  return {
    kind: "spec",
    id: claim,
    target: "1.34.3",
    suite: "Suite",
    title: `Suite ${claim}`,
    outcome,
    seconds: 1.5,
    problem,
    ...rest,
  };
}

export function surface(rest: Partial<Surface> = {}): Surface {
  return {
    metrics: { "/metrics": { kubelet_a: { type: "gauge", labels: ["pod"], deprecated: false } } },
    summary: { node: "object", "node.cpu": "object", "node.cpu.usageNanoCores": "number" },
    config: { maxPods: 110 },
    ...rest,
  };
}

export const SOFTWARE = {
  kubelet: "1.34.3",
  runtime: "containerd 2.1.9",
  ociRuntime: "runc 1.3.6",
  kernel: "6.12.4",
  cgroupDriver: "systemd",
};

/** A target that has booted, from an image that was built from packages. */
export function target(rest: Partial<Target> = {}): Target {
  const image = { image: "nodeproof/node:v1.34.3-0123abcd", imageDigest: "sha256:one" };
  return { id: "1.34.3", version: "1.34.3", ...image, software: SOFTWARE, surface: surface(), ...rest };
}

/** What makes a run with `target()` one of another build, by the trait that reports name. */
export const OTHER_BUILDS: [string, Partial<Run>][] = [
  ["kubelet of", { targets: [target({ version: "1.34.2", software: { ...SOFTWARE, kubelet: "1.34.2" } })] }],
  ["kubelet binary", { targets: [target({ kubelet: { file: "/k", sha256: "ab" } })] }],
  ["image of", { targets: [target({ image: "nodeproof/node:v1.34.3-4567cdef" })] }],
  ["image digest", { targets: [target({ image: "kindest/node:v1.34.3", imageDigest: "sha256:two" })] }],
  ["runtime of", { targets: [target({ software: { ...SOFTWARE, runtime: "containerd 1.7.0" } })] }],
  ["OCI runtime", { targets: [target({ software: { ...SOFTWARE, ociRuntime: "runc 1.1.0" } })] }],
  ["runtime binaries", { targets: [target({ runtime: { folder: "/r", sha256: "cd" } })] }],
  ["kubelet config", { targets: [target()], configs: { kubelet: "ef" } }],
  ["kind config", { targets: [target()], args: ["run", "--kind-config=old.yaml"] }],
];

let runs = 0;

export function run(cases: CaseResult[], rest: Partial<Run> = {}): Run {
  const versions = [...new Set(cases.map(({ target }) => target))];
  return {
    id: `run-${++runs}`,
    command: "run",
    args: ["run"],
    startedAt: STARTED,
    finishedAt: "2026-01-05T02:05:00.000Z",
    planHash: "abc",
    strict: false,
    host: { cgroupVersion: 2, cpus: 2, engine: "Docker 26" },
    targets: (versions.length > 0 ? versions : ["1.34.3"]).map((id) => ({ id, version: id, surface: surface() })),
    cases,
    notices: [],
    ...rest,
  };
}

/** Gives each test of the enclosing suite a folder of its own, and keeps it from the CI job's variables. */
export function useScratch(): (...parts: string[]) => string {
  let root: string;
  let saved: NodeJS.ProcessEnv;
  beforeEach(() => {
    root = mkdtempSync(join(tmpdir(), "nodeproof-report-"));
    saved = process.env;
    process.env = { ...saved, GITHUB_STEP_SUMMARY: "", ARTIFACTS: "", CI: "", TERM: "xterm" };
  });
  afterEach(() => {
    process.env = saved;
    rmSync(root, { recursive: true, force: true });
  });
  return (...parts) => join(root, ...parts);
}

export function store(folder: string, content: Run[] | Results | string): string {
  mkdirSync(folder, { recursive: true });
  const text =
    typeof content === "string" ? content : JSON.stringify(Array.isArray(content) ? resultsOf(content) : content);
  writeFileSync(join(folder, "results.json"), text);
  return folder;
}

export class Capture extends Writable {
  text = "";
  isTTY = false;
  columns = 100;

  override _write(chunk: Buffer, _encoding: string, done: () => void): void {
    this.text += chunk.toString();
    done();
  }
}

export async function rejection(promise: Promise<unknown>): Promise<Error> {
  return promise.then(
    () => Promise.reject(new Error("expected a rejection")),
    (error: Error) => error,
  );
}

/** A failure with every part that a result can have. */
export function richFailure(rest: Partial<CaseResult> = {}): CaseResult {
  const MiB = 2 ** 20;
  return result("evicts the hog", "failed", {
    startedAt: "2026-01-05T02:00:30.000Z",
    seconds: 42,
    lane: "worker",
    problem: {
      message: "waited 30 s for the pod to be evicted",
      expected: "Failed",
      actual: "Running",
      stack: "at spec.ts:12",
    },
    waits: [
      { what: "the pod runs", seconds: 1.2, met: true, history: [] },
      { what: "the pod is evicted", seconds: 30, met: false, history: [{ afterSeconds: 0.1, saw: "phase Running" }] },
    ],
    plots: [
      {
        kind: "signal",
        title: "memory.available",
        unit: "bytes",
        threshold: 700 * MiB,
        points: [
          [0, 1000 * MiB],
          [10, 900 * MiB],
          [20, 600 * MiB],
          [30, 610 * MiB],
        ],
        moments: [{ at: 21, label: "MemoryPressure" }],
      },
      {
        kind: "cpus",
        title: "CPUs",
        readings: [
          { at: 1, container: "shared", cpus: [0, 1] },
          { at: 2, container: "pinned", cpus: [1] },
          { at: 3, container: "shared", cpus: [0] },
        ],
      },
    ],
    artifacts: ["artifacts/hog #1/kubelet.log"],
    rerun: "nodeproof run --grep 'evicts the hog'",
    ...rest,
  });
}

/** A run for each night from 2026-11-01 on. */
export function nightly(count: number, casesOf: (night: number) => CaseResult[]): Run[] {
  return Array.from({ length: count }, (_, night) =>
    run(casesOf(night), { startedAt: new Date(Date.UTC(2026, 10, 1 + night, 2)).toISOString() }),
  );
}

export const BUG = { link: "https://github.com/kubernetes/kubernetes/issues/1", summary: "It is known." };

/** Seven nights on which two specs break, one flakes and one always meets its known bug. */
export function week(): Results {
  const nights = nightly(7, (night) => [
    result("holds"),
    result("breaks", night >= 3 ? "failed" : "passed"),
    result("breaks later", night >= 5 ? "failed" : "passed"),
    result("wavers", night === 2 ? "failed" : "passed"),
    result("is known", "known-bug", { knownBug: BUG }),
    result("breach", "known-bug", {
      kind: "invariant",
      suite: "Invariants",
      title: "Invariants breach",
      knownBug: BUG,
    }),
  ]);
  return resultsOf(nights, { merge: { gaps: [] } });
}

/** A qualification with one regression, and a known bug on both sides. */
export function rejected(): Results {
  const side = (outcome: Outcome): Run =>
    run([result("holds"), result("breaks", outcome), result("is known", "known-bug", { knownBug: BUG })]);
  const runs = [side("passed"), side("failed"), run([result("breaks", "failed")])];
  const [baseline, ...candidate] = runs.map(({ id }) => id);
  return resultsOf(runs, {
    qualification: {
      verdict: "rejected",
      baseline: { label: "old", runs: [baseline!] },
      candidate: { label: "new", runs: candidate },
      differences: [{ what: "runtime", baseline: "containerd 1.7.0", candidate: "containerd 2.1.9" }],
      findings: [
        { kind: "regression", name: "spec Suite breaks", detail: "passed, and now fails", spec: "breaks" },
        { kind: "failing", name: "spec Suite is known", detail: `fails (known bug ${BUG.link})`, spec: "is known" },
      ],
    },
  });
}

/** Fifty nodes: forty of one kind, of which node-7 fails a spec, and ten of another, which all fail it. */
export function fleet(): Results {
  const targets = Array.from({ length: 50 }, (_, index): Target => {
    const [name, isArm] = [`node-${index}`, index >= 40];
    const node = { name, osImage: "Debian 12", architecture: isArm ? "arm64" : "amd64", alike: isArm ? 10 : 40 };
    return { id: name, version: "1.34.3", node, software: SOFTWARE };
  });
  const cases = targets.flatMap(({ id: target }, index) => [
    result("holds", "passed", { target }),
    result("breaks", index === 7 || index >= 40 ? "failed" : "passed", { target }),
    result("is known", "known-bug", { target, knownBug: BUG }),
  ]);
  return resultsOf([run(cases, { targets, host: undefined, existingCluster: true })]);
}
