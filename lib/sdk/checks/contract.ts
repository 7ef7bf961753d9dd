import { AssertionError } from "chai";
import type { Scrape } from "../../kubelet/scrape.js";
import type { FailedCheck } from "../../model/results.js";
import type { KubernetesVersion } from "../../model/version.js";
import { failureOf } from "./failed-checks.js";
import { readContractFile, type FamilyPromise } from "./contract-file.js";

/** What decides which entries apply. A spec's node will do. */
export interface ContractSubject {
  version: KubernetesVersion;
  host: { cgroup: 1 | 2 };
}

/** A failed check, named after its family, with the words for the message. */
type Breach = FailedCheck & { words: string };

function breachesOf({ name, type, labels }: FamilyPromise, scrape: Scrape): Breach[] {
  const family = scrape.families.get(name);
  if (!family || family.samples.length === 0) return [{ name, observed: "missing", words: `${name} is missing` }];
  if (family.type !== type)
    return [{ name, observed: `a ${family.type}`, words: `${name} is a ${family.type}, not a ${type}` }];
  const lacking = labels.filter((label) => family.samples.some((sample) => !(label in sample.labels))).join(", ");
  return lacking ? [{ name, observed: `without ${lacking}`, words: `${name} lacks the label ${lacking}` }] : [];
}

/** The metric families that an endpoint promises, in named groups. */
export class Contract {
  readonly groups: string[];
  private readonly promises: Record<string, FamilyPromise[]>;

  constructor(promises: Record<string, FamilyPromise[]>) {
    this.promises = promises;
    this.groups = Object.keys(promises);
  }

  /** Asserts that each family of the groups (by default all) is there with its type and labels, and no series twice. */
  check(scrape: Scrape, { version, host }: ContractSubject, groups: string[] = this.groups): void {
    const due = groups
      .flatMap((group) => this.promisesOf(group))
      .filter(({ versions, cgroup }) => version.is(versions ?? "*") && (cgroup ?? host.cgroup) === host.cgroup);
    if (due.length === 0) throw new Error(`no entry of ${groups.join(", ")} applies to ${version.toString()}`);
    const breaches = [
      ...due.flatMap((promise) => breachesOf(promise, scrape)),
      ...scrape.duplicates.map((name) => ({ name, observed: "listed twice", words: `${name} is listed twice` })),
    ];
    if (breaches.length === 0) return;
    const error = new AssertionError(`the contract is broken: ${breaches.map(({ words }) => words).join("; ")}`);
    throw failureOf(
      error,
      breaches.map(({ name, observed }) => ({ name, observed })),
    );
  }

  private promisesOf(group: string): FamilyPromise[] {
    const promises = Object.hasOwn(this.promises, group) ? this.promises[group] : undefined;
    if (!promises) throw new Error(`the contract has no group "${group}", only ${this.groups.join(", ")}`);
    return promises;
  }
}

/** Reads a contract file, in YAML or JSON. */
export function readContract(file: string | URL): Contract {
  return new Contract(readContractFile(file));
}
