import { groupBy } from "../../base/objects.js";
import { redact } from "../../base/redact.js";
import type { CaseResult, Location, Notice, PlannedCase } from "../../model/results.js";
import { distinct, isError, lineOf, show, type Diagnostic } from "../../config/diagnostic.js";
import { errorFinder, nameOf, type ConfigPlan, type Setting } from "../../config/plan/plan.js";
import { prove, type Observation, type Proof } from "./proof.js";

const ROWS_A_TABLE = 50;
const WIDEST_COLUMN = 44;

/** A value as reports show it. Headers for staticPodURL are credentials. */
function shown({ path, isLeak }: Setting, value: unknown, isAsked = false): string {
  if (isLeak && isAsked) return "(nothing)";
  return /^(staticPodURLHeader|manifest-url-header)$/.test(path[0]!) ? "(hidden)" : redact(show(value));
}

function table(rows: string[][]): string {
  const widthOf = (column: number): number =>
    Math.min(WIDEST_COLUMN, Math.max(...rows.map((row) => row[column]!.length)));
  return rows
    .map((row) => `  ${row.map((cell, column) => cell.padEnd(widthOf(column))).join("  ")}`.trimEnd())
    .join("\n");
}

/** Turns a plan, and what its nodes showed, into the cases and notices of a report: one case a setting of a node. */
export class Cases {
  private readonly errorsOn: ReturnType<typeof errorFinder>;

  constructor(
    private readonly plan: ConfigPlan,
    private readonly file: string,
    private readonly target: string,
  ) {
    this.errorsOn = errorFinder(plan.diagnostics);
  }

  planned(): PlannedCase[] {
    return this.results(new Map()).map(({ kind, id, target, suite, title }) => ({
      kind,
      id,
      target,
      suite,
      title,
    }));
  }

  /** Warnings and notes. Errors are told by the results. */
  notices(): Notice[] {
    return distinct(this.plan.diagnostics)
      .filter((diagnostic) => !isError(diagnostic))
      .map((diagnostic) => ({
        level: diagnostic.severity === "warning" ? "warning" : "info",
        text: this.describe(diagnostic),
        location: this.locationOf(diagnostic),
      }));
  }

  /** `unproven` says why a node has no observation. Without it none was asked for, and the offline checks decide. */
  results(seen: Map<string, Observation>, unproven?: string): CaseResult[] {
    const toldBy = new Map<string, string>();
    const ofSettings = this.plan.nodes.flatMap(({ name, settings }) =>
      settings.map((setting) => this.resultOf(name, setting, seen.get(name), unproven, toldBy)),
    );
    const onSettings = this.plan.nodes.flatMap(({ name, settings }) =>
      settings.flatMap((one) => this.errorsOn(name, one)),
    );
    const told = new Set(onSettings.map((diagnostic) => this.located(diagnostic)));
    const others = distinct(this.plan.diagnostics.filter(isError)).filter(
      (diagnostic) => !told.has(this.located(diagnostic)),
    );
    const ofLines = [...groupBy(others, (diagnostic) => `line ${lineOf(diagnostic)}`)].map(
      ([line, diagnostics]): CaseResult => {
        const message = diagnostics.map((diagnostic) => this.describe(diagnostic)).join("\n");
        const problem = { message, location: this.locationOf(diagnostics[0]!) };
        return { ...this.identity("file", line), outcome: "failed", problem, seconds: 0 };
      },
    );
    return [...ofLines, ...ofSettings];
  }

  /** For each node that was observed, a table of asked and effective values. */
  tables(seen: Map<string, Observation>): Notice[] {
    return this.plan.nodes.flatMap(({ name, settings }) => {
      const observation = seen.get(name);
      if (!observation) return [];
      const rows = settings.map((setting) => {
        const { state, effective, why } = prove(setting, observation);
        const remark = state === "differs" ? "DIFFERS" : (why ?? "");
        return [nameOf(setting), shown(setting, setting.asked, true), shown(setting, effective), remark];
      });
      // A notice has a limited length.
      return Array.from({ length: Math.ceil(rows.length / ROWS_A_TABLE) }, (_, page): Notice => {
        const part = rows.slice(page * ROWS_A_TABLE, (page + 1) * ROWS_A_TABLE);
        return { level: "info", text: `${name}\n${table([["setting", "asked", "effective", ""], ...part])}` };
      });
    });
  }

  private resultOf(
    node: string,
    setting: Setting,
    observation: Observation | undefined,
    unproven: string | undefined,
    toldBy: Map<string, string>,
  ): CaseResult {
    const proof = observation && prove(setting, observation);
    const all = distinct(this.errorsOn(node, setting));
    // An obstacle is a prediction, which a live kubelet can overrule.
    const errors = all.filter(({ isObstacle }) => !isObstacle || proof?.state !== "applied");
    const [expected, actual] = [shown(setting, setting.asked, true), proof && shown(setting, proof.effective)];
    const notes = [`asked: ${expected}`, ...(proof ? [`effective: ${actual}`] : [])];
    const result = { ...this.identity(node, nameOf(setting)), seconds: 0, notes };
    if (errors.length > 0 || proof?.state === "differs") {
      const reasons = errors.length > 0 ? errors : [this.diagnosticOf(node, setting, proof!)];
      const message = [...new Set(reasons.map((diagnostic) => this.tellOnce(diagnostic, result.title, toldBy)))].join(
        "\n",
      );
      return {
        ...result,
        outcome: "failed",
        problem: { message, location: this.locationOf(reasons[0]!), ...(proof && { expected, actual }) },
        artifacts: observation?.artifacts,
      };
    }
    if (!proof && unproven)
      return { ...result, outcome: "skipped", skippedFor: "stopped", problem: { message: unproven } };
    if (!proof) return { ...result, outcome: "passed", notes: [...notes, "checked offline only"] };
    if (proof.state === "overridden") {
      return {
        ...result,
        outcome: "skipped",
        skippedFor: "host",
        problem: { message: `${nameOf(setting)} was ${proof.why}` },
      };
    }
    const overruled = all.map(
      (diagnostic) => `in effect by another route, or as the default: ${this.located(diagnostic)}`,
    );
    return { ...result, outcome: "passed", notes: [...notes, ...(proof.why ? [proof.why] : []), ...overruled] };
  }

  /** One mistake may fail many settings on many nodes. The first case tells it, and the others point there. */
  private tellOnce(diagnostic: Diagnostic, title: string, toldBy: Map<string, string>): string {
    const first = toldBy.get(this.located(diagnostic));
    if (first) return `${this.file}:${lineOf(diagnostic)}: the same cause as for ${first}`;
    toldBy.set(this.located(diagnostic), title);
    return this.describe(diagnostic);
  }

  private diagnosticOf(node: string, setting: Setting, { why, fix }: Proof): Diagnostic {
    return { severity: "error", at: setting.at, message: `${nameOf(setting)} is not as asked on ${node}: ${why}`, fix };
  }

  private identity(suite: string, name: string): PlannedCase {
    return { kind: "setting", id: `${suite}/${name}`, target: this.target, suite, title: `${suite} ${name}` };
  }

  private locationOf(diagnostic: Diagnostic): Location {
    return { file: this.file, line: lineOf(diagnostic) };
  }

  private located(diagnostic: Diagnostic): string {
    return `${this.file}:${lineOf(diagnostic)}: ${redact(diagnostic.message)}`;
  }

  private describe(diagnostic: Diagnostic): string {
    return diagnostic.fix ? `${this.located(diagnostic)}\nFix: ${diagnostic.fix}` : this.located(diagnostic);
  }
}
