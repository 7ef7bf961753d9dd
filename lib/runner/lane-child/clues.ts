import { redact } from "../../base/redact.js";
import { lastLines, nonEmptyLines } from "../../base/text.js";
import type { ContainerStatus, KubeEvent, Pod } from "../../kube/objects.js";
import type { CaseResult } from "../../model/results.js";

type Clue = NonNullable<CaseResult["clues"]>[number];

const MOST_CLUES_OF_A_KIND = 4;
const MOST_LINES = 4;
const LINE_CHARACTERS = 600;

/** An error or a fatal line of klog, with the place in the source that wrote it. */
const ERROR_LINE = /^[EF]\d{4} [\d:.]+ +\d+ (\S+)\] (.*)/;
/** What healthy kubelets log as errors when they start, and when a container has gone. */
const ROUTINE = new RegExp(
  [
    "Image garbage collection failed once",
    "Skipping pod synchronization",
    "failed to get summary stats",
    "unable to find data in memory cache",
    "separate container filesystem",
    "get system container stats",
    "unknown method RuntimeConfig",
    "set rlimit on max file handles",
    "ensure process in container with oom score",
    "checkpoint is not found",
    "current node from lister",
    "(ContainerStatus|RemoveContainer) .*not ?found",
    "Failed to watch directory .*no such file",
    "RemoveStaleState",
    "Nameserver limits",
  ].join("|"),
  "i",
);

export interface Sightings {
  pods: Pod[];
  events: KubeEvent[];
  /** The output of each container, by POD/CONTAINER. */
  logs: Map<string, string>;
  /** Since the spec's own code began. */
  kubeletLog: string;
  /** Other specs use the node too, so an error that names no pod of this one is most likely theirs. */
  isShared?: boolean;
}

function clue(source: string, lines: string[]): Clue[] {
  const text = nonEmptyLines(redact(lines.join("\n"))).map((line) =>
    // Go wraps errors from the inside out, so the cause is at the end.
    line.length > LINE_CHARACTERS
      ? `${line.slice(0, LINE_CHARACTERS / 3)} … ${line.slice(-LINE_CHARACTERS / 1.5)}`
      : line,
  );
  return text.length > 0 ? [{ source, text: text.join("\n") }] : [];
}

/** The last few of the lines, with one for all that have the same key. */
function latest(lines: [key: string, text: string][]): string[] {
  return [...new Map(lines).values()].slice(-MOST_LINES);
}

function withoutIds(text: string): string {
  return text.replace(/[0-9a-f]{8,}|\d+/g, "");
}

function ofEvents(events: KubeEvent[]): Clue[] {
  const warnings = events.filter(({ type, involvedObject }) => type === "Warning" && involvedObject.kind === "Pod");
  return [...new Set(warnings.map(({ involvedObject }) => involvedObject.name))].flatMap((pod) => {
    const texts = warnings
      .filter(({ involvedObject }) => involvedObject.name === pod)
      .map(({ reason, message }) => `${reason}: ${message}`);
    return clue(`events of pod ${pod}`, latest(texts.map((text) => [withoutIds(text), text])));
  });
}

function endingOf({ state, lastState }: ContainerStatus): string | undefined {
  const ended = state?.terminated ?? lastState?.terminated;
  if (!ended) return undefined;
  const why = [ended.reason, ended.message?.trim()].filter(Boolean).join(": ");
  return `exited with code ${ended.exitCode}${why && ` (${why})`}`;
}

/** Containers that have failed come first. */
function ofContainers({ pods, logs }: Sightings): Clue[] {
  const containers = pods.flatMap(({ metadata, status }) =>
    [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])].map((container) => ({
      name: `${metadata?.name}/${container.name}`,
      ending: endingOf(container),
      failed: Boolean((container.state?.terminated ?? container.lastState?.terminated)?.exitCode),
    })),
  );
  return containers
    .sort((a, b) => Number(b.failed) - Number(a.failed))
    .flatMap(({ name, ending = "" }) =>
      clue(`container ${name}`, [ending, lastLines(redact(logs.get(name) ?? ""), MOST_LINES + 1)]),
    );
}

/** The errors that name one of the spec's pods or, if none does, the others. */
function ofKubelet({ pods, kubeletLog, isShared }: Sightings): Clue[] {
  const errors = nonEmptyLines(kubeletLog).flatMap((line): [string, string][] => {
    const [, place, text] = ERROR_LINE.exec(line) ?? /^\{.*"caller":"(\S+?)",(?!.*"v":\d)(.*)\}$/.exec(line) ?? [];
    return place && text && !ROUTINE.test(text) ? [[place, text]] : [];
  });
  const names = pods.flatMap(({ metadata }) => [metadata?.name ?? [], metadata?.uid ?? []].flat());
  const related = errors.filter(([, text]) => names.some((name) => text.includes(name)));
  return clue("kubelet log", latest(related.length > 0 || isShared ? related : errors));
}

/** The few lines of the evidence that most likely explain why a spec did not pass. */
export function cluesIn(sightings: Sightings): Clue[] {
  const kinds = [ofEvents(sightings.events), ofContainers(sightings), ofKubelet(sightings)];
  return kinds.flatMap((clues) => clues.slice(0, MOST_CLUES_OF_A_KIND));
}
