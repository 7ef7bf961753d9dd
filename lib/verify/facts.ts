import { readFileSync } from "node:fs";
import { fixturePath } from "../base/paths.js";
import { versionCatalogue } from "../model/catalogue.js";
import { KubernetesVersion } from "../model/version.js";

/** What the checks ask about the names of one kind, such as fields or gates, on one version. */
export interface Facts {
  /** The program that reads these names, such as "kubelet 1.34". */
  readonly owner: string;
  /** Whether the facts come from this very minor. */
  readonly isInspected: boolean;
  /** What the inspected minors nearest to this one say of a name: one value, or one from each side. */
  about(name: string): (string | undefined)[];
  /** Every name that this minor may have. */
  names(): string[];
  /** The first and the last inspected minor that has the name. */
  span(name: string): [first: number, last: number] | undefined;
  readonly version?: KubernetesVersion;
}

type History = { first: number; last: number; value: string }[];

const tables = new Map<string, Map<string, History>>();
const views = new Map<string, Facts>();
let releases: KubernetesVersion[] | undefined;

function readJson<T>(name: string): T {
  return JSON.parse(readFileSync(fixturePath("kubelet-facts", `${name}.json`), "utf8")) as T;
}

function tableOf(name: string): Map<string, History> {
  const history = (ranges: Record<string, string>): History =>
    Object.entries(ranges).map(([range, value]) => {
      const [first = 0, last = 0] = range.split("-").map((series) => Number(series.split(".")[1]));
      return { first, last, value };
    });
  if (!tables.has(name)) {
    const rows = Object.entries(readJson<Record<string, Record<string, string>>>(name));
    tables.set(name, new Map(rows.map(([key, ranges]) => [key, history(ranges)])));
  }
  return tables.get(name)!;
}

/** The releases whose binaries scripts/kubelet-facts.ts read: the one of this minor, or else its neighbours. */
export function inspectedAround({ minor }: KubernetesVersion): KubernetesVersion[] {
  releases ??= readJson<string[]>("releases").map((text) => KubernetesVersion.of(text));
  const sides = [releases.findLast((one) => one.minor <= minor), releases.find((one) => one.minor >= minor)];
  return [...new Set(sides)].filter((side) => side !== undefined);
}

/** The facts in a file of fixtures/kubelet-facts: "gates", "flags", or the kind of a config document. */
export function factsOf(name: string, version: KubernetesVersion): Facts {
  const key = `${name} ${version.toString()}`;
  if (!views.has(key)) views.set(key, viewOf(name, version));
  return views.get(key)!;
}

function viewOf(name: string, version: KubernetesVersion): Facts {
  const table = tableOf(name);
  const minors = inspectedAround(version).map(({ minor }) => minor);
  const about = (key: string): (string | undefined)[] =>
    minors.map((minor) => table.get(key)?.find(({ first, last }) => first <= minor && minor <= last)?.value);
  let names: string[] | undefined;
  return {
    owner: `${/^(gates|flags|KubeletConfiguration)$/.test(name) ? "kubelet" : "kubeadm"} ${version.series}`,
    version,
    isInspected: minors.includes(version.minor),
    about,
    names: () => (names ??= [...table.keys()].filter((key) => about(key).some(Boolean))),
    span: (key) => {
      const history = table.get(key);
      return history && [history[0]!.first, history.at(-1)!.last];
    },
  };
}

/** Facts that do not depend on the version. */
export function fixedFacts(owner: string, values: Record<string, string>): Facts {
  const table = new Map(Object.entries(values));
  const names = [...table.keys()];
  return { owner, isInspected: true, about: (name) => [table.get(name)], names: () => names, span: () => undefined };
}

/** For questions whose answer hardly depends on the version. */
export function defaultVersion(): KubernetesVersion {
  return KubernetesVersion.of(`${versionCatalogue().default}.0`);
}
