// The steps of a run on kind that come before a cluster, which `run`, `explore` and `verify` share.
import { messageOf } from "../../base/errors.js";
import { withEngine, type EngineFacts } from "../../providers/kind/engine/engine.js";
import { ensureKind } from "../../providers/kind/engine/kind-install.js";
import { sweepScratch } from "../../providers/kind/engine/scratch.js";
import { resolveNodeImage, type NodeImage } from "../../providers/kind/image/node-image.js";
import type { ImageContext } from "../../providers/kind/image/store.js";
import { sweepClusters } from "../../providers/kind/ownership.js";
import type { KindTarget } from "../../providers/kind/target.js";
import type { RunContext } from "../../runner/context.js";
import type { LifeCycle } from "../../runner/life-cycle.js";
import type { Session } from "../../runner/session.js";

export const ENGINE_STEP = { id: "engine", title: "has an engine" };

export type KindSession = Session & ImageContext & { facts: EngineFacts };
export type KindContext = RunContext & KindSession;

/** Lends an engine that has been cleared of what killed runs left. */
export function onEngine<Base extends Session>(
  session: Base,
  mirror: string | undefined,
  use: (session: Base & KindSession) => Promise<void>,
): Promise<void> {
  return withEngine(session.signal, async (engine) => {
    const facts = await engine.facts(session.signal);
    const host = { cgroupVersion: facts.cgroupVersion, cpus: facts.cpus, engine: `Docker ${facts.version}` };
    session.emit({ type: "host-known", host });
    await sweepScratch();
    // What another run has left says nothing of this one's kubelet.
    const swept = await sweepClusters(engine, { alsoKept: false }).catch((error: unknown) => {
      session.warn(`a cluster that a killed run left cannot be removed: ${messageOf(error)}`);
      return [];
    });
    for (const name of swept) session.say(`removed ${name}, which a killed run left`);
    await use({ ...session, engine, facts, mirror });
  });
}

export async function obtainNodeImage(
  life: LifeCycle,
  session: KindSession,
  target: KindTarget,
  find = (): Promise<NodeImage> => resolveNodeImage(session, target.request),
): Promise<NodeImage> {
  const { say, signal, emit } = session;
  const image = await life.step("node-image", "has a node image", async () => {
    // Before a pull of minutes. The cluster around a given kubelet may be older, and is known only after it.
    if (!target.kubelet) await ensureKind(say, signal, target.version);
    const found = await find();
    await ensureKind(say, signal, found.version);
    return found;
  });
  const version = (target.kubelet?.version ?? image.version).toString();
  emit({
    type: "target-updated",
    target: {
      id: target.id,
      version,
      image: image.reference,
      imageDigest: image.digest,
      imageVersion: image.version.toString(),
    },
  });
  return image;
}
