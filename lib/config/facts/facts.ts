import { versionCatalogue } from "../../model/catalogue.js";
import { KubernetesVersion } from "../../model/version.js";
import { knownReleases, readTable, tableOf, valueIn, type Table } from "./tables.js";

/** What the checks ask about the names of one kind, such as fields or gates, on one version. */
export interface Facts {
  /** The program that reads these names, such as "kubelet 1.34". */
  readonly owner: string;
  /** Whether the facts come from this very minor's binaries, so that a name which they lack does not exist. */
  readonly isInspected: boolean;
  /** Whether they come from this very minor's binaries or source, so that what they say of a name holds. */
  readonly isOfThisMinor: boolean;
  /** What the known minors nearest to this one say of a name: one value, or one from each side. */
  about(name: string): (string | undefined)[];
  /** Every name that this minor may have. */
  names(): string[];
  /** The first and the last known minor that has the name. */
  span(name: string): [first: number, last: number] | undefined;
  readonly version?: KubernetesVersion;
}

/** The kinds of document whose fields depend on the version of kubeadm's API. */
export const KUBEADM_KINDS = ["ClusterConfiguration", "InitConfiguration", "JoinConfiguration"];

const V1BETA3 = "kubeadm.k8s.io/v1beta3";
const V1BETA4 = "kubeadm.k8s.io/v1beta4";
const KUBEADM_APIS = new Map([
  ["kubeadm.k8s.io/v1beta2", "<1.26"],
  [V1BETA3, ">=1.22 <1.37"],
  [V1BETA4, ">=1.31"],
]);

const views = new Map<string, Facts>();
let dependencies: Table | undefined;

/** The releases whose binaries or source the facts come from: the one of this minor, or else its neighbours. */
export function knownAround({ minor }: KubernetesVersion): KubernetesVersion[] {
  const versions = knownReleases().map(({ version }) => version);
  const sides = [versions.findLast((one) => one.minor <= minor), versions.find((one) => one.minor >= minor)];
  return [...new Set(sides)].filter((side) => side !== undefined);
}

/** Whether the facts of this very minor were read in its source, for want of binaries. */
export function isFromSource({ minor }: KubernetesVersion): boolean {
  return knownReleases().some(({ version, source }) => version.minor === minor && !!source);
}

/** Whether a release's kubeadm accepts documents of an API version, such as "kubeadm.k8s.io/v1beta3". */
export function kubeadmReads(apiVersion: string, version: KubernetesVersion): boolean {
  const range = KUBEADM_APIS.get(apiVersion);
  return range !== undefined && version.is(range);
}

/**
 * The facts in a table of fixtures/kubelet-facts: "gates", "flags", or the kind of a config document. For kubeadm's
 * kinds they are those of v1beta4 when that is asked for or nothing older is left, and else those of what came before.
 */
export function factsOf(name: string, version: KubernetesVersion, apiVersion?: string): Facts {
  const isV1beta4 = apiVersion
    ? apiVersion === V1BETA4
    : kubeadmReads(V1BETA4, version) && !kubeadmReads(V1BETA3, version);
  const table = isV1beta4 && KUBEADM_KINDS.includes(name) ? `${name}.v1beta4` : name;
  const key = `${table} ${version.toString()}`;
  if (!views.has(key)) views.set(key, viewOf(table, version));
  return views.get(key)!;
}

function viewOf(name: string, version: KubernetesVersion): Facts {
  const table = tableOf(name);
  const minors = knownAround(version).map(({ minor }) => minor);
  const about = (key: string): (string | undefined)[] => minors.map((minor) => valueIn(table.get(key), minor));
  const isOfThisMinor = knownReleases().some(
    (known) => known.version.minor === version.minor && !known.source?.partial,
  );
  let names: string[] | undefined;
  return {
    owner: `${/^(gates|flags|KubeletConfiguration)$/.test(name) ? "kubelet" : "kubeadm"} ${version.series}`,
    version,
    isInspected: isOfThisMinor && !isFromSource(version),
    isOfThisMinor,
    about,
    names: () => (names ??= [...table.keys()].filter((key) => about(key).some(Boolean)).sort()),
    span: (key) => {
      const history = table.get(key);
      return history && [history[0]!.first, history.at(-1)!.last];
    },
  };
}

/** Whether a release surely has a gate's feature without being asked. It has if the gate was removed before it. */
export function isOnByDefault(gate: string, version: KubernetesVersion): boolean {
  const gates = factsOf("gates", version);
  const [stage] = gates.about(gate);
  return stage ? stage.split(" ").includes("on") : (gates.span(gate)?.[1] ?? Infinity) < version.minor;
}

/** The gates that each gate needs to be on. Since 1.35 a kubelet refuses to start without them. */
export function gateDependencies(version: KubernetesVersion): Record<string, string[]> {
  const { minor } = knownAround(version)[0]!;
  return Object.fromEntries(
    [...(dependencies ??= readTable("gate-dependencies"))].flatMap(([gate, history]) => {
      const needed = valueIn(history, minor);
      return needed ? [[gate, needed.split(" ")]] : [];
    }),
  );
}

/** Facts that do not depend on the version. */
export function fixedFacts(owner: string, values: Record<string, string>): Facts {
  const table = new Map(Object.entries(values));
  const names = [...table.keys()];
  return {
    owner,
    isInspected: true,
    isOfThisMinor: true,
    about: (name) => [table.get(name)],
    names: () => names,
    span: () => undefined,
  };
}

/** For questions whose answer hardly depends on the version. */
export function defaultVersion(): KubernetesVersion {
  return KubernetesVersion.of(`${versionCatalogue().default}.0`);
}
