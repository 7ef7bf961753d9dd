// What a pod's volumes promise for as long as it runs.
import type { Facts } from "../../model/symptom.js";
import { must, owes, PROMISES, symptom, type NodeInvariant, type Symptom } from "../invariant.js";
import { isAlive, type Life } from "../life.js";
import { changesIn, isFinal } from "../../kube/statuses.js";

/** The volumes are promised only while the pod is there. */
function promisedUntil(life: Life): number {
  const forced = life.acts("delete").find(({ step }) => life.plan.static ?? ("how" in step && step.how === "by force"));
  return Math.min(forced?.at ?? Infinity, life.plan.static ? Infinity : (life.goneAt ?? Infinity));
}

/** The volumes that are seen by their mounts, each with the kubelet's plugin for it. The others are seen by their files. */
const MOUNTED_BY: Record<string, string> = { claim: "local-volume", "CSI inline": "~csi", "CSI claim": "~csi" };

const STAGES = {
  finished: "a pod that is shown as finished",
  "past-deadline": "a pod that is past its deadline",
  terminating: "a pod in its grace period",
  running: "a running pod",
};

function stageOf(life: Life, at: number): keyof typeof STAGES {
  if (life.states.some((seen) => seen.at < at && isFinal(seen.state))) return "finished";
  if (at > life.deletedAt) return "terminating";
  return at > life.deadlineAt ? "past-deadline" : "running";
}

function loss(code: string, what: string, life: Life, at: number, facts: Facts = {}): Symptom {
  const stage = stageOf(life, at);
  const kubeletRestarted = life.hadFault(life.createdAt, at, "kubelet");
  const observed = `${what} under ${STAGES[stage]}${kubeletRestarted ? " after a kubelet restart" : ""}`;
  return symptom(code, observed, { stage, kubeletRestarted, ...facts });
}

export const VOLUME_INVARIANTS: NodeInvariant[] = [
  {
    id: "empty-dir-keeps-its-files",
    title: "an emptyDir keeps its files through restarts of containers, the kubelet and the runtime",
    promise: PROMISES.emptyDir,
    symptoms: { emptied: ["stage", "kubeletRestarted"] },
    *judge(life) {
      for (const { entries, sightings, startedAt, filesFound, container } of life.instances) {
        const earlier = life.instances.filter((other) => other.entries[0]!.at < startedAt).length;
        const readings = [
          { at: startedAt, hasData: filesFound >= earlier },
          ...entries,
          ...sightings.map(({ hasData, look }) => ({ at: look.endedAt, hasData })),
        ];
        for (const { at, hasData } of readings.filter(({ at }) => at < promisedUntil(life)))
          yield must(hasData, at, loss("emptied", "it is emptied", life, at), container.name);
      }
    },
  },
  {
    id: "volume-stays-mounted",
    title: "a volume stays while a container uses it, even if its source is deleted",
    promise: PROMISES.volumeInUse,
    symptoms: { "volume-lost": ["stage", "kubeletRestarted", "claim", "sourceDeleted"] },
    *judge(life) {
      const { volume } = life.plan;
      const plugin = volume && MOUNTED_BY[volume];
      for (const { sightings, podUid, container } of volume ? life.instances : []) {
        const isThere = ({ source, look }: (typeof sightings)[number]): boolean =>
          plugin
            ? look.traces.some(({ kind, path }) => kind === "mount" && path.includes(podUid) && path.includes(plugin))
            : Boolean(source);
        // One reading may fall into the swap of an update, or before the mount.
        for (const [first, second] of changesIn(sightings.filter(({ look }) => look.endedAt < promisedUntil(life)))) {
          const sourceDeleted = life.acts("delete the source").some(({ at }) => at < second.look.endedAt);
          const what = plugin
            ? `a ${volume === "CSI inline" ? "volume" : "claim"} is unmounted`
            : "a volume loses its files";
          yield must(
            isThere(first) || isThere(second),
            first.look.at,
            loss("volume-lost", what, life, first.look.at, { claim: volume === "claim", sourceDeleted }),
            container.name,
          );
        }
      }
    },
  },
  {
    id: "volume-follows-its-source",
    title: "an edited ConfigMap or Secret reaches the volume",
    promise: PROMISES.volumeUpdates,
    symptoms: { "stale-content": ["volume"] },
    *judge(life) {
      const edits = life.acts("edit the source").length;
      for (const { sightings, container } of edits > 0 && life.shouldRun ? life.instances.filter(isAlive) : []) {
        const source = sightings.at(-1)?.source;
        yield owes(
          source === String(edits),
          symptom("stale-content", `a ${life.plan.volume} volume keeps an earlier content`, {
            volume: life.plan.volume ?? "none",
          }),
          `${container.name}: edit ${source} of ${edits}`,
        );
      }
    },
  },
];
