/** A line that a container, one of its hooks, its probes or its server wrote. See fixtures/journal/container.sh. */
export interface JournalEntry {
  /** In seconds since 1970, by the node's clock. */
  at: number;
  /** Tells apart the pods that share one journal. Otherwise it is "-". */
  pod: string;
  container: string;
  /** It tells the runs of one container apart, and is the time at which this one began. */
  instance: string;
  /** Whether the file that the instance put into its volume was still there. */
  hasData: boolean;
  /** Such as "exits 3". */
  words: string;
}

const LINE = /^(\d+\.\d{6}) (\S+) (\S+) (\S+) (kept|lost) (.+)$/s;

/** The entries among some lines, in their order. Any other line is left out, since a log may hold more than the journal. */
export function parseJournal(lines: Iterable<string>): JournalEntry[] {
  return [...lines].flatMap((line) => {
    const [, at, pod = "", container = "", instance = "", data, words = ""] = LINE.exec(line) ?? [];
    return at ? { at: Number(at), pod, container, instance, hasData: data === "kept", words } : [];
  });
}
