import { createLogUpdate } from "log-update";
import { someOf } from "../../base/text.js";
import type { RunEvent } from "../../model/events.js";
import { TimeLeft } from "./time-left.js";
import type { CaseResult, Outcome, Run } from "../../model/results.js";
import { describeCluster } from "../view/cluster.js";
import { kubeletName, targetOf } from "../view/kubelet-name.js";
import { caseKey } from "../record/recorder.js";
import { defuse, isInteractive, OUTCOME_STYLES, type Output, paint } from "./terminal.js";
import { duration, indent, oneLine, plural, printable } from "../view/text.js";
import { outcomeName } from "../view/outcomes.js";

const COUNT_MS = 20_000;
const CAUSE_LINES = 3;
const MOST_TARGETS = 12;

interface Running {
  title: string;
  lane: string | undefined;
  since: number;
}

function isTrouble({ outcome }: CaseResult): boolean {
  return outcome === "failed" || outcome === "error";
}

function roughly(seconds: number): string {
  return seconds < 90 ? `${Math.ceil(seconds / 10) * 10} s` : `${Math.round(seconds / 60)} min`;
}

/** Prints a line for each result, with the cause of one that went wrong. In a terminal it also keeps a block below them that shows what each lane is doing. */
export class Progress {
  private readonly pending = new Set<string>();
  private readonly running = new Map<string, Running>();
  private readonly activities = new Map<string | undefined, string>();
  private readonly invariants = new Map<string, Outcome>();
  private readonly since = Date.now();
  private readonly live: ReturnType<typeof createLogUpdate> | undefined;
  private timer: NodeJS.Timeout | undefined;
  private timeLeft: TimeLeft = new TimeLeft([]);
  /** The specs that have just ended without having begun, by their outcome and cause. */
  private readonly notRun = new Map<string, CaseResult[]>();
  private readonly causes = new Set<string>();
  private total = 0;
  private isOffline = false;

  /** `run` is kept up to date by its owner, and gives the names of its kubelets. */
  constructor(
    private readonly output: Output,
    private readonly run: Pick<Run, "targets">,
  ) {
    if (isInteractive(output)) this.live = createLogUpdate(output, { showCursor: true });
  }

  observe(event: RunEvent): void {
    switch (event.type) {
      case "run-started": {
        event.planned.forEach((planned) => this.pending.add(caseKey(planned)));
        this.total = this.pending.size;
        const { command, shard, args, cluster } = event.header;
        this.isOffline = command === "verify" && args.includes("--offline");
        const targets = oneLine(
          someOf(
            event.targets.map((target) => kubeletName(target)),
            MOST_TARGETS,
          ),
        );
        const where = (targets && ` on Kubernetes ${targets}`) + (shard ? `, shard ${shard.index}/${shard.total}` : "");
        this.timeLeft = new TimeLeft(
          event.estimates?.map((seconds, at) => [caseKey(event.planned[at]!), seconds]) ?? [],
        );
        if (this.live) this.timer = setInterval(() => this.draw(), 250).unref();
        else if (command === "run")
          this.timer = setInterval(() => this.print(`progress  ${this.count()}`), COUNT_MS).unref();
        if (command === "run" && cluster)
          this.print(`${"note".padEnd(9)} ${oneLine(`the cluster is ${describeCluster(cluster)}`)}`);
        // The checks of an existing cluster follow from what its nodes answer.
        if (command === "verify" && event.header.existingCluster) return;
        return this.print(`${plural(this.total, command === "run" ? "spec" : "check")}${where}`);
      }
      case "case-started": {
        const title = `${oneLine(event.case.title)} [${this.nameOf(event.case.target)}]`;
        this.running.set(caseKey(event.case), { title, lane: event.lane, since: Date.now() });
        this.timeLeft.start(caseKey(event.case), Date.now() / 1000);
        this.activities.delete(event.lane);
        if (!this.live && event.case.kind === "step") this.print(`${"started".padEnd(9)} ${title}`);
        return;
      }
      case "activity":
        // The run's own activities, such as building an image, are few and slow: a CI log should show them.
        if (!this.live && !event.lane && event.text && event.text !== this.activities.get(undefined)) {
          this.print(`${"".padEnd(9)} ${oneLine(event.text)}`);
        }
        this.activities.set(event.lane, event.text);
        return;
      case "case-finished":
        return this.finish(event.result);
      case "notice": {
        const label = event.notice.level === "warning" ? paint(this.output, "yellow", "warning  ") : "note     ";
        return this.print(`${label} ${printable(event.notice.text)}`);
      }
    }
  }

  stop(): void {
    this.printNotRun();
    clearInterval(this.timer);
    this.live?.clear();
  }

  private finish(result: CaseResult): void {
    const { outcome, skippedFor, problem } = result;
    const key = caseKey(result);
    // A breach that another spec meets again is no news.
    if (result.kind === "invariant" && this.invariants.get(key) === outcome) return;
    if (result.kind === "invariant") this.invariants.set(key, outcome);
    const running = this.running.get(key);
    if (running) this.activities.delete(running.lane);
    this.running.delete(key);
    this.pending.delete(key);
    this.timeLeft.finish(key);
    // These come by the hundred, and the closing report sums them up.
    if (skippedFor !== undefined && skippedFor !== "host" && skippedFor !== "cluster") return;
    if (result.kind !== "spec" || result.startedAt || !isTrouble(result)) return this.printResult(result);
    const cause = `${outcome} ${result.target} ${problem?.message}`;
    if (this.notRun.size === 0) setImmediate(() => this.printNotRun());
    if (!this.notRun.get(cause)?.push(result)) this.notRun.set(cause, [result]);
  }

  /** One failed set-up is one line, however many specs it has cost. */
  private printNotRun(): void {
    const groups = [...this.notRun.values()];
    this.notRun.clear();
    for (const [first, ...others] of groups)
      if (first) this.printResult(others.length > 0 ? { ...first, title: plural(others.length + 1, "spec") } : first);
  }

  private printResult(result: CaseResult): void {
    const { outcome, problem } = result;
    const name = this.isOffline && outcome === "passed" ? "checked" : outcomeName(outcome);
    const label = paint(this.output, OUTCOME_STYLES[outcome], name.padEnd(9));
    const remark = outcome === "skipped" ? oneLine(problem?.message ?? "") : duration(result.seconds);
    const suffix = paint(this.output, "dim", `[${this.nameOf(result.target)}] (${remark})`);
    this.print(`${label} ${oneLine(result.title)} ${suffix}`);
    // The cases of `verify` end together, just before the closing words.
    if (!problem || !isTrouble(result) || result.kind === "setting") return;
    const cause = printable(problem.message, 1000).split("\n").slice(0, CAUSE_LINES).join("\n");
    if (!this.causes.has(cause)) this.print(indent(cause, "          | "));
    this.causes.add(cause);
  }

  private count(): string {
    const left = this.timeLeft.seconds(Date.now() / 1000);
    const rest = left === undefined ? "" : `, about ${roughly(left)} left`;
    return `${this.total - this.pending.size} of ${this.total} done in ${duration((Date.now() - this.since) / 1000)}${rest}`;
  }

  private nameOf(target: string): string {
    return oneLine(kubeletName(targetOf(this.run, target)));
  }

  private print(line: string): void {
    this.live?.clear();
    this.output.write(`${defuse(line)}\n`);
  }

  private draw(): void {
    const elapsed = (since: number): string => duration((Date.now() - since) / 1000);
    const waiting = (lane: string | undefined): string[] => {
      const text = this.activities.get(lane);
      return text ? [`    ${text}`] : [];
    };
    const busy = new Set([...this.running.values()].map(({ lane }) => lane));
    const lines = [
      this.count(),
      ...waiting(undefined),
      ...[...this.running.values()].flatMap(({ title, lane, since }) => [
        `  ${lane ? `${lane}  ` : ""}${elapsed(since)}  ${title}`,
        ...(lane ? waiting(lane) : []),
      ]),
      ...[...this.activities].flatMap(([lane, text]) =>
        lane && text && !busy.has(lane) ? [`  ${lane}  ${text}`] : [],
      ),
    ];
    const fit = (line: string): string =>
      printable(line)
        .replace(/[\n\t]/g, " ")
        .slice(0, (this.output.columns || 80) - 1);
    this.live?.(["", ...lines.slice(0, Math.max(1, (this.output.rows || 24) - 3)).map(fit)].join("\n"));
  }
}
