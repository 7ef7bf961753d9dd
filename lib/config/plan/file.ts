import { isFromSource, knownAround } from "../facts/facts.js";
import type { UserFile } from "../read/file-forms.js";
import { isError, listOf, show, type Diagnostic } from "../diagnostic.js";
import { planKind } from "./kind.js";
import { planKubelet } from "./kubelet.js";
import { errorFinder, type ConfigPlan } from "./plan.js";
import type { ConfigTarget } from "./target.js";

function remarks(
  { cluster, kubeletConfigs, others }: UserFile,
  { target: { version }, isGuessed }: ConfigTarget,
): Diagnostic[] {
  const at = (cluster ?? kubeletConfigs[0]!).start();
  const around = knownAround(version);
  const sources = around.map((one) =>
    isFromSource(one) ? `what was read in the source of ${one.series}` : one.series,
  );
  const messages = [
    isGuessed && `the image's tag names no version, so the file is checked against ${version.series}`,
    !!cluster?.textAt("name") && "nodeproof boots the cluster under a name of its own",
    !around.some((one) => one.minor === version.minor && !isFromSource(one)) &&
      `no kubelet ${version.series} was inspected, so names are checked against ${listOf(sources)}; only a boot can settle the rest`,
  ];
  const skipped = cluster ? [] : others.filter((other) => other.textAt("kind"));
  return [
    ...messages
      .filter((message) => message !== false)
      .map((message): Diagnostic => ({ severity: "note", at, message })),
    ...skipped.map((at): Diagnostic => ({
      severity: "note",
      at,
      message: `this ${show(at.textAt("kind"))} is not checked`,
    })),
  ];
}

/** A kubelet of the user's own may know fields, gates and flags that no release does. */
function leftToTheKubelet(diagnostic: Diagnostic): Diagnostic {
  return diagnostic.isUnknownName ? { ...diagnostic, severity: "warning" } : diagnostic;
}

/** Everything that can be known of a file without an engine. */
export function planFile(file: UserFile, release: ConfigTarget, isApplied: boolean): ConfigPlan {
  const { version, kubelet } = release.target;
  const plan = file.cluster ? planKind(file, file.cluster, version, isApplied) : planKubelet(file, version);
  const diagnostics = [...remarks(file, release), ...release.diagnostics, ...plan.diagnostics];
  return { ...plan, diagnostics: kubelet ? diagnostics.map(leftToTheKubelet) : diagnostics };
}

/** A boot is pointless when it would fail, or when the file is known to be wrong in all that it asks for. */
export function isWorthBooting({ diagnostics, nodes }: ConfigPlan): boolean {
  if (diagnostics.some(({ severity }) => severity === "fatal")) return false;
  const errorsOn = errorFinder(diagnostics);
  const isOpen = nodes.some(({ name, settings }) =>
    settings.some((setting) => {
      const own = errorsOn(name, setting);
      return own.length === 0 || own.some(({ isObstacle }) => isObstacle);
    }),
  );
  return isOpen || !diagnostics.some(isError);
}
