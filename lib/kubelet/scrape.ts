import { AssertionError } from "chai";
import { parsePrometheus, seriesKey, type Exposition, type MetricFamily, type Sample } from "../parse/prometheus.js";

/** The labels of a series, or those by which series are selected. */
export type Labels = Record<string, string>;

/** One reading of a Prometheus endpoint. A selection by labels matches every series that has at least those. */
export class Scrape {
  readonly families: Map<string, MetricFamily>;
  private readonly exposition: Exposition;
  private readonly source: string;

  constructor(source: string, text: string) {
    this.source = source;
    this.exposition = parsePrometheus(text);
    this.families = this.exposition.families;
  }

  /** Series that the endpoint listed more than once. */
  get duplicates(): string[] {
    return this.exposition.duplicates;
  }

  /** The series of one name. For a histogram, name its _count, _sum or _bucket. */
  samples(name: string, labels: Labels = {}): Sample[] {
    const family = this.families.get(name) ?? this.families.get(name.replace(/_(count|sum|bucket)$/, ""));
    const wanted = Object.entries(labels);
    return (family?.samples ?? []).filter(
      (sample) => sample.name === name && wanted.every(([label, value]) => sample.labels[label] === value),
    );
  }

  /** Asserts that exactly one series matches, and returns it. */
  sample(name: string, labels: Labels = {}): Sample {
    const [first, ...others] = this.samples(name, labels);
    if (first && others.length === 0) return first;
    const present = this.samples(name).map(seriesKey);
    const seen = present.length === 0 ? "the family is missing" : `it has ${present.slice(0, 8).join(", ")}`;
    const wanted = seriesKey({ name, labels });
    const error = new AssertionError(`expected exactly one series ${wanted} on ${this.source}, but ${seen}`);
    // A missing family is a failed check of its name, as in a contract.
    throw present.length === 0 ? Object.assign(error, { checks: [{ name, observed: "missing" }] }) : error;
  }

  value(name: string, labels: Labels = {}): number {
    return this.sample(name, labels).value;
  }

  /** The sum of all matching series, which is 0 for a counter that has no series yet. */
  total(name: string, labels: Labels = {}): number {
    return this.samples(name, labels).reduce((sum, { value }) => sum + value, 0);
  }
}
