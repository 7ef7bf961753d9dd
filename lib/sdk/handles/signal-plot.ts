import type { Plot } from "../../model/results.js";
import { assertArguments } from "../declare/arguments.js";
import type { SpecScope } from "../declare/scope.js";

/** A plot of a signal against its threshold in the report, from `node.plot`. */
export class SignalPlot {
  private readonly scope: SpecScope;
  private readonly plot: Extract<Plot, { kind: "signal" }>;

  constructor(scope: SpecScope, plot: Extract<Plot, { kind: "signal" }>) {
    this.scope = scope;
    this.plot = plot;
    scope.plots.push(plot);
  }

  /** Records the signal's value now. */
  add(value: number): void {
    assertArguments("plot.add()", "a finite number", value);
    this.plot.points.push([this.scope.elapsedSeconds(), value]);
  }

  /** Marks now, unless the label was marked before. */
  mark(label: string): void {
    assertArguments("plot.mark()", "text", label);
    const { moments } = this.plot;
    if (!moments.some((moment) => moment.label === label)) moments.push({ at: this.scope.elapsedSeconds(), label });
  }
}
