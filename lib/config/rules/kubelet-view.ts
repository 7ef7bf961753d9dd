import { isPlainObject, type PlainObject } from "../../base/objects.js";
import type { KubernetesVersion } from "../../model/version.js";
import { parseDuration } from "../../parse/duration.js";
import { tryParse } from "../../parse/error.js";
import { parseQuantity } from "../../parse/quantity.js";
import { startsWith, valueAt } from "../paths.js";
import { factsOf, type Facts } from "../facts/facts.js";
import type { Diagnostic } from "../diagnostic.js";
import { aboutFlag } from "../facts/flags.js";
import type { Located } from "../read/located.js";
import type { Setting } from "../plan/plan.js";

/** A field, such as "logging.format", or the parts of a path whose keys hold dots. */
export type Field = string | string[];

const partsOf = (field: Field): string[] => (typeof field === "string" ? field.split(".") : field);

/** The whole configuration of one kubelet, as the rules see it, and what they find in it. */
export class KubeletView {
  readonly diagnostics: Diagnostic[] = [];
  readonly gates: Facts;
  private readonly fields: Facts;
  private readonly origins: { path: string[]; at: Located }[];

  constructor(
    private readonly config: PlainObject,
    settings: Setting[],
    readonly version: KubernetesVersion,
  ) {
    this.gates = factsOf("gates", version);
    this.fields = factsOf("KubeletConfiguration", version);
    const flags = settings.filter(({ form }) => form === "flag");
    this.origins = [
      ...flags.flatMap(({ path: [name = ""], at }) => {
        const { field } = aboutFlag(name, version);
        return field ? [{ path: field, at }] : [];
      }),
      ...settings.filter(({ form }) => form === "field").toReversed(),
    ];
  }

  /** A field that this version lacks has no value, because the kubelet ignores it. */
  value(field: Field): unknown {
    const path = partsOf(field);
    return this.has(path[0]!) ? (valueAt(this.config, path) ?? undefined) : undefined;
  }

  has(field: string): boolean {
    return this.fields.about(field).some(Boolean);
  }

  list(field: Field): unknown[] {
    const value = this.value(field);
    return Array.isArray(value) ? value : [];
  }

  entries(field: Field): [string, unknown][] {
    const value = this.value(field);
    return isPlainObject(value) ? Object.entries(value) : [];
  }

  // The next three are NaN for a malformed value, which is reported elsewhere and makes every comparison false.

  number(field: Field, fallback = NaN): number {
    const value = this.value(field) ?? fallback;
    return typeof value === "number" ? value : NaN;
  }

  duration(field: Field, fallback = "0s"): number {
    const value = this.value(field) ?? fallback;
    return typeof value === "string" ? (tryParse(() => parseDuration(value)) ?? NaN) : NaN;
  }

  quantity(field: Field): number {
    const value = this.value(field) ?? 0;
    return typeof value === "string" || typeof value === "number" ? (tryParse(() => parseQuantity(value)) ?? NaN) : NaN;
  }

  /** True only when that is certain. */
  isGateOff(name: string): boolean {
    const specs = this.gates.about(name);
    const [stage] = specs[0]?.split(" ") ?? [];
    const blanket = stage === "alpha" ? "AllAlpha" : stage === "beta" ? "AllBeta" : "";
    const asked = this.value(["featureGates", name]) ?? this.value(["featureGates", blanket]);
    if (!stage || asked !== undefined) return !!stage && asked === false;
    return (this.gates.isOfThisMinor || specs.length > 1) && specs.every((spec) => spec?.includes(" off"));
  }

  /** Where the file sets the field: the nearest setting at, below or above it. */
  origin(field: Field): Located | undefined {
    const path = partsOf(field);
    const below = this.origins.find((origin) => startsWith(origin.path, path));
    return (below ?? this.origins.find((origin) => startsWith(path, origin.path)))?.at;
  }

  /** Reports at the first of the fields that the file sets. What kind chose alone is not the user's to fix. */
  report(severity: Diagnostic["severity"], fields: Field[], message: string, fix?: string): void {
    const at = fields.map((field) => this.origin(field)).find(Boolean);
    if (at) this.diagnostics.push({ severity, at, message, fix });
  }

  refuse(fields: Field[], message: string, fix?: string): void {
    this.report("fatal", fields, message, fix);
  }
}
