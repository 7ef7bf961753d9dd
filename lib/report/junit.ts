import { create } from "xmlbuilder2";
import { groupBy } from "../base/objects.js";
import { effectOf, type Qualification } from "../model/qualification.js";
import type { CaseResult, Problem, Results, Run } from "../model/results.js";
import { countsAsFailure, overallVerdict } from "../model/verdict.js";
import { findingDetail } from "./view/findings.js";
import { describeUpgrade } from "./view/upgrade.js";
import { wordNoAnswer } from "./view/headline.js";
import { kubeletName, kubeletVersion, targetOf } from "./view/kubelet-name.js";
import { describeProblem, problemOf, quoteClues } from "./view/problem.js";
import { oneLine, printable } from "./view/text.js";
import { type Tested, testedIn, type Trait, valuesOf } from "./view/traits.js";

export const JUNIT_FILE = /^junit_nodeproof_\d+\.xml$/;

interface Remark {
  element: "failure" | "error" | "skipped" | `${"flaky" | "rerun"}${"Failure" | "Error"}`;
  type: string;
  problem: Problem;
  clues?: string[];
}

interface TestCase {
  name: string;
  classname: string;
  seconds: number;
  remarks: Remark[];
  /** The schema gives a test case no properties. These go into its group, and into its output for people. */
  labels?: string[];
  output?: string;
}

interface TestSuite {
  name: string;
  timestamp: string;
  properties: Record<string, string | number | undefined>;
  cases: TestCase[];
}

function remarksOf(result: CaseResult, strict: boolean): Remark[] {
  const { outcome, knownBug, earlierAttempts = [] } = result;
  const cause = problemOf(result) ?? { message: outcome };
  const prefix = knownBug ? `known bug ${knownBug.link} (${knownBug.summary}): ` : "";
  const problem = { ...cause, message: (outcome === "flaky" ? "passed only on a retry: " : prefix) + cause.message };
  const attempts = (outcome === "flaky" && earlierAttempts.length === 0 ? [{ outcome, problem }] : earlierAttempts).map(
    (attempt): Remark => ({
      element: outcome === "flaky" ? "flakyFailure" : attempt.outcome === "error" ? "rerunError" : "rerunFailure",
      type: attempt.outcome,
      problem: attempt.problem,
    }),
  );
  const clues = quoteClues(result);
  if (countsAsFailure(result, strict)) return [{ element: "failure", type: outcome, problem, clues }, ...attempts];
  if (outcome === "passed" || outcome === "flaky") return attempts;
  return [{ element: outcome === "error" ? "error" : "skipped", type: outcome, problem, clues }, ...attempts];
}

function outputOf({ outcome, labels = [], notes = [], artifacts = [], rerun }: CaseResult): string {
  const again = rerun && outcome !== "passed" && outcome !== "skipped" ? [`rerun: ${rerun}`] : [];
  const labelled = labels.length > 0 ? [`labels: ${labels.join(", ")}`] : [];
  return [...labelled, ...notes, ...artifacts.map((path) => `evidence: ${path}`), ...again].join("\n");
}

/** A suite that says why the whole has no answer, where no case does. */
function harnessSuite(timestamp: string, problems: [name: string, message: string][]): TestSuite[] {
  const cases = problems.map(([name, message]): TestCase => {
    const remarks: Remark[] = [{ element: "error", type: "error", problem: { message } }];
    return { name, classname: "nodeproof", seconds: 0, remarks };
  });
  return cases.length > 0 ? [{ name: "nodeproof", timestamp, properties: {}, cases }] : [];
}

const SOFTWARE_PROPERTIES: Record<string, Trait> = {
  "kubelet.version": "kubelet",
  runtime: "runtime",
  "runtime.oci": "OCI runtime",
  kernel: "kernel",
  "cgroup.driver": "cgroup driver",
};

function softwareProperties(tested: Tested[], prefix = ""): TestSuite["properties"] {
  return Object.fromEntries(
    Object.entries(SOFTWARE_PROPERTIES).map(([name, trait]) => [
      prefix + name,
      valuesOf(tested, trait).join(", ") || undefined,
    ]),
  );
}

function suitesOfRun(run: Run): TestSuite[] {
  const undotted = (text: string): string => text.replaceAll(".", "_");
  const suites = [...groupBy(run.cases, ({ target }) => target)].map(([id, cases]): TestSuite => {
    const target = targetOf(run, id);
    // CI systems follow a test by its name, so names keep the id. The suite says when another kubelet ran under it.
    const isSwapped = target.kubelet && kubeletVersion(target) !== id;
    return {
      name: `${target.node ? "Node" : "Kubernetes"} ${id}${isSwapped ? ` with kubelet ${kubeletName(target)}` : ""}`,
      timestamp: run.startedAt,
      properties: {
        "kubernetes.version": target.version,
        cluster: run.cluster?.name,
        "cluster.server": run.cluster?.server,
        "cluster.uid": run.cluster?.uid,
        "cluster.user": run.cluster?.user,
        node: target.node?.name,
        "node.os": target.node?.osImage,
        "node.architecture": target.node?.architecture,
        "node.alike": target.node?.alike,
        image: target.image,
        "image.digest": target.imageDigest,
        "kubelet.sha256": target.kubelet?.sha256,
        "runtime.sha256": target.runtime?.sha256,
        ...softwareProperties([{ run, target }]),
        "cgroup.version": (target.node ?? run.host)?.cgroupVersion,
        engine: run.host?.engine,
        shard: run.shard && `${run.shard.index}/${run.shard.total}`,
        plan: run.planHash,
      },
      cases: cases.map((result) => ({
        name: `${result.title} [${id}]`,
        classname: `${undotted(id)}.${undotted(result.suite)}`,
        seconds: result.seconds,
        remarks: remarksOf(result, run.strict),
        labels: result.labels,
        output: outputOf(result),
      })),
    };
  });
  if (run.finishedAt && !run.interruptedBy) return suites;
  const why = run.interruptedBy ? `interrupted by ${run.interruptedBy}` : "the run was killed, or is still going";
  return [...suites, ...harnessSuite(run.startedAt, [["nodeproof runs to its end", why]])];
}

function suiteOfQualification(qualification: Qualification, runs: Run[], timestamp: string): TestSuite {
  const { verdict, baseline, candidate, findings, upgrade, differences = [] } = qualification;
  const softwareOf = (side: "baseline" | "candidate"): TestSuite["properties"] =>
    softwareProperties(
      testedIn(runs.filter(({ id }) => qualification[side].runs.includes(id) && !upgrade?.runs.includes(id))),
      `${side}.`,
    );
  const testCase = (name: string, effect: ReturnType<typeof effectOf>, message: string): TestCase => ({
    name,
    classname: "qualify",
    seconds: 0,
    remarks:
      effect === "none"
        ? []
        : [{ element: effect === "rejects" ? "failure" : "error", type: verdict, problem: { message } }],
    output: message,
  });
  const overall = ({ qualified: "none", rejected: "rejects", inconclusive: "undecides" } as const)[verdict];
  return {
    name: `Qualification of ${candidate.label}`,
    timestamp,
    properties: {
      baseline: baseline.label,
      candidate: candidate.label,
      ...softwareOf("baseline"),
      ...softwareOf("candidate"),
      ...Object.fromEntries(differences.map((one) => [`difference.${one.what}`, `${one.baseline} → ${one.candidate}`])),
    },
    cases: [
      testCase(
        "the candidate qualifies",
        overall,
        `${verdict}: ${candidate.label} against ${baseline.label}${upgrade ? `. ${describeUpgrade(upgrade)}` : ""}`,
      ),
      ...findings.map((finding) => testCase(finding.name, effectOf(finding), findingDetail(finding))),
    ],
  };
}

function totals(cases: TestCase[]): { tests: number; failures: number; errors: number; time: string } {
  return {
    tests: cases.length,
    failures: countOf(cases, "failure"),
    errors: countOf(cases, "error"),
    time: cases.reduce((sum, { seconds }) => sum + Math.max(0, seconds), 0).toFixed(3),
  };
}

function countOf(cases: TestCase[], element: Remark["element"]): number {
  return cases.filter(({ remarks }) => remarks[0]?.element === element).length;
}

// xmlbuilder2 takes "&lt;" in text for an entity and leaves it, so a reader would get "<". It leaves this one alone too.
function literal(text: string): string {
  return text.replaceAll("&", "&amp;");
}

function suiteXml({ name, timestamp, properties, cases }: TestSuite): string {
  const attribute = (text: string): string => literal(oneLine(text));
  const counts = { ...totals(cases), skipped: countOf(cases, "skipped") };
  const suite = create().ele("testsuite", { name: attribute(name), ...counts, timestamp: attribute(timestamp) });
  const list = suite.ele("properties");
  for (const [key, value] of Object.entries(properties)) {
    if (value !== undefined) list.ele("property", { name: attribute(key), value: attribute(String(value)) });
  }
  const uses = new Map<string, number>();
  for (const { name, classname, seconds, remarks, labels = [], output } of cases) {
    const shown = attribute(name);
    const use = (uses.get(shown) ?? 0) + 1;
    uses.set(shown, use);
    const node = suite.ele("testcase", {
      name: use > 1 ? `${shown} (${use})` : shown,
      classname: attribute(classname),
      time: Math.max(0, seconds).toFixed(3),
      ...(labels.length > 0 && { group: attribute(labels.join(",")) }),
    });
    for (const { element, type, problem, clues = [] } of remarks) {
      const text = [describeProblem(problem), ...clues, ...(problem.stack ? [printable(problem.stack)] : [])].join(
        "\n\n",
      );
      node.ele(element, { type, message: attribute(problem.message) }).txt(literal(text));
    }
    if (output) node.ele("system-out").txt(literal(printable(output)));
  }
  return `${suite.end({ prettyPrint: true, headless: true, offset: 1 })}\n`;
}

/** A suite at a time, since the tree of a whole fleet would take gigabytes, and hold up the run that writes it. */
function* toXml(suites: TestSuite[]): Generator<string> {
  const counts = Object.entries(totals(suites.flatMap(({ cases }) => cases))).map(
    ([key, value]) => `${key}="${value}"`,
  );
  yield `<?xml version="1.0" encoding="UTF-8"?>\n<testsuites name="nodeproof" ${counts.join(" ")}>\n`;
  for (const suite of suites) yield suiteXml(suite);
  yield "</testsuites>\n";
}

function fileName(index: number): string {
  return `junit_nodeproof_${String(index + 1).padStart(2, "0")}.xml`;
}

/** One file a run. A qualification gets one of its findings instead: a baseline's failures must not turn CI red. */
export function* junitFiles(results: Results): Generator<[name: string, content: Iterable<string>]> {
  const { runs, merge, qualification } = results;
  const timestamp = runs[0]?.startedAt ?? new Date().toISOString();
  const gaps = (merge?.gaps ?? []).map((gap): [string, string] => ["every shard is there once", gap]);
  // Each is made in its turn, since a year of nights would not fit in memory.
  const files: (() => TestSuite[])[] = qualification
    ? [() => [suiteOfQualification(qualification, runs, timestamp)]]
    : [...runs.map((run) => () => suitesOfRun(run)), ...(gaps.length > 0 ? [() => harnessSuite(timestamp, gaps)] : [])];
  let hasError = false;
  for (const [index, make] of files.entries()) {
    const suites = make();
    hasError ||= suites.some(({ cases }) => countOf(cases, "error") > 0);
    // Passes and skips alone would be green in a CI system, whatever was left unchecked.
    if (index === files.length - 1 && !hasError && overallVerdict(results) === "no-answer") {
      const [, reason] = wordNoAnswer(results);
      suites.push(...harnessSuite(timestamp, [["all that was asked for is checked", reason]]));
    }
    yield [fileName(index), toXml(suites)];
  }
}

/** For a command that has ended before it had any result. */
export function junitOfError(message: string): [name: string, content: Iterable<string>] {
  return [fileName(0), toXml(harnessSuite(new Date().toISOString(), [["the run begins", message]]))];
}
