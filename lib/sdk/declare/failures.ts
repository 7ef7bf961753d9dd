import { pathToFileURL } from "node:url";
import { inspect } from "node:util";
import { explain, KubeletError } from "../../base/errors.js";
import { packageRoot } from "../../base/paths.js";
import { redact } from "../../base/redact.js";
import { policyRefusal } from "../../kube/api-error.js";
import type { Problem } from "../../model/results.js";
import { checksOf, namedChecks } from "../checks/failed-checks.js";

// By name and not by class: a spec may bring its own chai, node:assert, or a second copy of this package.
const FAILURES = new Set(["AssertionError", "KubeletError", "KubeletRefusal", "DeadlineError"]);
const TRANSPORT = new Set(["ApiError", "HostError"]);

/** Whether an error says that the kubelet is wrong, rather than the host or the spec. */
export function isFailure(error: unknown): boolean {
  return error instanceof Error && FAILURES.has(error.name);
}

export function isTransportError(error: unknown): boolean {
  return error instanceof Error && TRANSPORT.has(error.name);
}

/** A pod ended before it reached the state that a spec waited for. */
export class PodEnded extends KubeletError {
  override readonly name = "KubeletError";
}

/** Something that a spec takes for granted is not so, and what it has seen says nothing about the kubelet. */
export class UnmetPremise extends Error {
  /** "host" if the spec is not for such a node, and "cluster" if it is and was kept from its work. */
  readonly skippedFor: "host" | "cluster";

  constructor(message: string, skippedFor: "host" | "cluster") {
    super(message);
    this.skippedFor = skippedFor;
  }
}

export class NoRoom extends UnmetPremise {
  constructor(lack: string) {
    super(`the node has no room for its pods: ${lack}`, "cluster");
  }
}

export function isUnmetPremise(error: unknown): error is UnmetPremise {
  return error instanceof Error && "skippedFor" in error;
}

/** Why somebody else's cluster would not let a spec run, if that is what the error says. */
export function obstacleIn(error: unknown): string | undefined {
  if (isUnmetPremise(error)) return error.message;
  const refusal = policyRefusal(error);
  return refusal && `the cluster forbids it: ${refusal}`;
}

/** A wait ended without the state that it was for. */
export class DeadlineError extends Error {
  override readonly name = "DeadlineError";
}

function show(value: unknown): string {
  return redact(inspect(value, { depth: 6, sorted: true, breakLength: 100 })).slice(0, 4000);
}

/** A report is read on other machines, where a full path means nothing. */
function fromWorkingFolder(frame: string): string {
  const folder = `${process.cwd()}/`;
  return frame.replace(pathToFileURL(folder).href, "").replace(folder, "");
}

/** The frames in specs: the user's own, and the built-in ones, which may be installed under node_modules. */
function specFrames(errors: Error[]): string[] {
  const isIn = (frame: string, folder: string): boolean =>
    [`${packageRoot}/${folder}/`, `${pathToFileURL(packageRoot).href}/${folder}/`].some((path) => frame.includes(path));
  const frames = errors
    .flatMap(({ stack }) => String(stack).split("\n"))
    .filter((line) => /^\s+at .*:\d+:\d+\)?$/.test(line))
    .filter((frame) => isIn(frame, "dist/suites") || !(isIn(frame, "dist/lib") || /node_modules|\bnode:/.test(frame)));
  return [...new Set(frames)];
}

export function describeProblem(error: unknown): Problem {
  const problem: Problem = { message: redact(explain(error)).slice(0, 8000) };
  if (!(error instanceof Error)) return problem;
  const checks = isFailure(error) ? checksOf(error) : namedChecks(error);
  if (checks) problem.checks = checks.map((check) => ({ ...check, observed: redact(check.observed) }));
  const source = error.cause instanceof Error ? error.cause : error;
  if ("expected" in source && "actual" in source && source.expected !== undefined) {
    problem.expected = show(source.expected);
    problem.actual = show(source.actual);
  }
  const frames = specFrames([source, error]);
  if (frames.length > 0) problem.stack = frames.slice(0, 6).map(fromWorkingFolder).join("\n");
  return problem;
}
