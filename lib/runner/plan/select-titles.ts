import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { withDeadline } from "../../base/abort.js";
import { pace } from "../../base/pace.js";
import { InputError } from "../../base/errors.js";

const MATCH_SECONDS = 30;

const MATCHER = `
  const { parentPort, workerData: { titles, grep, skip } } = process.getBuiltinModule("node:worker_threads");
  const matches = (patterns, title) => patterns.some((pattern) => pattern.test(title));
  parentPort.postMessage(titles.filter((title) => (grep.length === 0 || matches(grep, title)) && !matches(skip, title)));`;

type Patterns = RegExp | RegExp[] | undefined;

/** The titles that --grep and --skip select. A thread matches them, so that a pattern that backtracks can be ended. */
export async function selectTitles(
  titles: string[],
  patterns: { grep?: Patterns; skip?: Patterns },
  signal: AbortSignal,
): Promise<Set<string>> {
  const [grep, skip] = [[patterns.grep ?? []].flat(), [patterns.skip ?? []].flat()];
  if (grep.length + skip.length === 0) return new Set(titles);
  const error = (): Error =>
    new InputError(
      `matching ${[...grep, ...skip].join(" and ")} against the titles did not end within ${MATCH_SECONDS} s`,
      "Remove the repetition inside a repetition, as in (.*)*, from --grep or --skip.",
    );
  const matcher = new Worker(MATCHER, { eval: true, execArgv: [], workerData: { titles, grep, skip } });
  try {
    const answer = await withDeadline({ patience: pace.unhurried(MATCH_SECONDS), error, signal }, () =>
      once(matcher, "message"),
    );
    return new Set(answer[0] as string[]);
  } finally {
    await matcher.terminate();
  }
}
