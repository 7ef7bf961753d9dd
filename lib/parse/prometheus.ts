import { LineReader } from "./prometheus-line.js";

/** The value of one series in a scrape. */
export interface Sample {
  name: string;
  labels: Record<string, string>;
  value: number;
  timestampMs?: number;
}

/** The samples of one metric, with its type and its help text. */
export interface MetricFamily {
  name: string;
  type: "counter" | "gauge" | "histogram" | "summary" | "untyped";
  help: string;
  samples: Sample[];
}

export interface Exposition {
  families: Map<string, MetricFamily>;
  /** The key of each series that appears more than once. Its family keeps every sample. */
  readonly duplicates: string[];
}

type Families = Exposition["families"];

const TYPES = ["counter", "gauge", "histogram", "summary", "untyped"] as const;
const NUMBER = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;

/** Identifies a series: its name, and its labels sorted by name. */
export function seriesKey({ name, labels }: Pick<Sample, "name" | "labels">): string {
  const pairs = Object.keys(labels)
    .sort()
    .map((label) => `${label}=${JSON.stringify(labels[label])}`);
  return `${name}{${pairs.join(",")}}`;
}

function familyNamed(families: Families, name: string): MetricFamily {
  let family = families.get(name);
  if (!family) families.set(name, (family = { name, type: "untyped", help: "", samples: [] }));
  return family;
}

function familyOfSample(families: Families, name: string): MetricFamily {
  const declared = families.get(name);
  if (declared) return declared;
  const [suffix = ""] = /_(?:bucket|sum|count)$/.exec(name) ?? [];
  const parent = families.get(name.slice(0, name.length - suffix.length));
  const belongs = parent?.type === "histogram" || (parent?.type === "summary" && suffix !== "_bucket");
  return belongs ? parent : familyNamed(families, name);
}

function readComment(line: LineReader, families: Families): void {
  const keyword = line.word();
  if ((keyword !== "HELP" && keyword !== "TYPE") || line.peek() === undefined) return;
  const family = familyNamed(families, line.metricName());
  if (!line.atBoundary()) line.fail("invalid metric name");
  if (keyword === "HELP") {
    family.help = line.helpText();
    return;
  }
  const word = line.word()?.toLowerCase();
  const type = TYPES.find((known) => known === word) ?? line.fail("unknown metric type");
  if (type !== family.type && (family.type !== "untyped" || family.samples.length > 0)) {
    line.fail("the type comes after the metric's samples, or after another type");
  }
  family.type = type;
}

function readSeries(line: LineReader): Pick<Sample, "name" | "labels"> {
  let name = line.peek() === "{" ? undefined : line.metricName();
  if (!line.atBoundary()) line.fail("invalid metric name");
  const labels = new Map<string, string>();
  if (line.take("{")) {
    while (!line.take("}")) {
      const isQuoted = line.peek() === '"';
      const label = line.labelName();
      if (labels.has(label)) line.fail(`the label ${label} appears twice`);
      if (line.take("=")) labels.set(label, line.string());
      // A name that is not plain ASCII is written in quotes among the labels.
      else if (isQuoted && name === undefined) name = label;
      else line.fail('expected "=" after a label name');
      if (!line.take(",") && line.peek() !== "}") line.fail('expected "," or "}" after a label');
    }
  }
  return { name: name ?? line.fail("expected a metric name"), labels: Object.fromEntries(labels) };
}

function readValue(line: LineReader): number {
  const word = line.word() ?? "";
  if (NUMBER.test(word)) return Number(word);
  if (/^[+-]?inf(?:inity)?$/i.test(word)) return word.startsWith("-") ? -Infinity : Infinity;
  return /^nan$/i.test(word) ? NaN : line.fail("expected a number as the value");
}

function readSample(line: LineReader): Sample {
  const { name, labels } = readSeries(line);
  const value = readValue(line);
  const timestamp = line.word();
  if (timestamp === undefined) return { name, labels, value };
  if (!/^[+-]?\d+$/.test(timestamp)) line.fail("expected a whole number as the timestamp");
  if (line.peek() !== undefined) line.fail("unexpected text after the timestamp");
  return { name, labels, value, timestampMs: Number(timestamp) };
}

function duplicatesIn({ samples }: MetricFamily): string[] {
  const seen = new Set<string>();
  const duplicates = new Set<string>();
  for (const key of samples.map(seriesKey)) (seen.has(key) ? duplicates : seen).add(key);
  return [...duplicates];
}

/** One at a time, so that the garbage collector never has them all to carry. */
function* linesOf(text: string): Generator<string> {
  for (let start = 0; start < text.length;) {
    const newline = text.indexOf("\n", start);
    const end = newline < 0 ? text.length : newline;
    yield text.slice(start, text[newline - 1] === "\r" ? end - 1 : end);
    start = end + 1;
  }
}

/** Reads the Prometheus text format. */
export function parsePrometheus(text: string): Exposition {
  const families: Families = new Map();
  let lineNumber = 0;
  for (const content of linesOf(text)) {
    const line = new LineReader(content, ++lineNumber);
    if (line.take("#")) readComment(line, families);
    else if (line.peek() !== undefined) {
      const sample = readSample(line);
      familyOfSample(families, sample.name).samples.push(sample);
    }
  }
  return {
    families,
    // Most readers poll for one value, and this costs as much as the parsing.
    get duplicates() {
      return [...families.values()].flatMap(duplicatesIn);
    },
  };
}
