import { someOf } from "../../base/text.js";
import { swapKubelet } from "../../providers/kind/node/provision.js";
import type { KindNodeAccess } from "../../providers/kind/node/node-container.js";
import { swapRuntime } from "../../providers/kind/node/runtime-swap.js";
import type { TriedRuntime } from "../../providers/kind/image/runtime-trial.js";
import { readSoftware } from "../../providers/kind/node/software.js";
import type { NodeImage } from "../../providers/kind/image/node-image.js";
import { listedFlags } from "../../kubelet/help.js";
import { layerSettings, type KubeletSettings } from "../../kubelet/settings.js";
import type { LifeCycle } from "../../runner/life-cycle.js";
import type { RunContext } from "../../runner/context.js";
import type { KindTarget } from "../../providers/kind/target.js";
import { baseSettings } from "../../config/user-settings.js";

/** Puts what is under test on the workers, records what they then run, and returns the settings under every spec's, with the runtime. */
export async function equipWorkers(
  life: LifeCycle,
  { options, userFields, emit, say, warn }: RunContext,
  { target, image, runtime }: { target: KindTarget; image: NodeImage; runtime?: TriedRuntime },
  nodes: KindNodeAccess[],
): Promise<{ baseSettings: KubeletSettings; runtime: string }> {
  const { kubelet } = target;
  const [first] = nodes;
  if (!first) throw new Error("the cluster has no worker");
  // The runtime comes first, because a later kubelet may need what only it has.
  if (runtime) {
    const { programs, libraries, leftOut, folder } = runtime;
    say(`the workers get ${Object.keys({ ...programs, ...libraries }).join(", ")} from ${folder}`);
    if ("runc" in programs && "crun" in programs) say("runc runs the pods, and crun those of the handler crun");
    if (leftOut.length > 0) warn(`--runtime leaves out ${someOf(leftOut, 20)}, for which a node has no use`);
    await life.step("runtime-swap", "runs the given runtime", () =>
      Promise.all(nodes.map((node) => swapRuntime(node, runtime))),
    );
  }
  if (kubelet) {
    const isOfLaterMinor = (kubelet.version?.minor ?? 0) > image.version.minor;
    await life.step("kubelet-swap", "runs the given kubelet", () =>
      Promise.all(nodes.map((node) => swapKubelet(node, kubelet.file, { isOfLaterMinor }))),
    );
  }
  const [software, flags] = await Promise.all([readSoftware(first.shell), listedFlags(first.shell)]);
  emit({ type: "target-updated", target: { id: target.id, software } });
  const verbosity = options.kubeletVerbosity === undefined ? [] : [`--v=${options.kubeletVerbosity}`];
  const settings = layerSettings(baseSettings(userFields, options.realTime, flags), { flags: verbosity });
  if (Object.keys(userFields).length > 0)
    await life.step("kubelet-config", "runs with the given kubelet configuration", () => first.control.apply(settings));
  return { baseSettings: settings, runtime: software.runtime };
}
