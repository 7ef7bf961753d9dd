// What a pod's volumes promise for as long as it runs.
import { must, owes, PROMISES, type NodeInvariant } from "../invariant.js";
import { isAlive, type Life } from "../life.js";
import { changesIn, isFinal } from "../statuses.js";

/** The volumes are promised only while the pod is there. */
function promisedUntil(life: Life): number {
  const forced = life.acts("delete").find(({ step }) => life.plan.static ?? ("how" in step && step.how === "by force"));
  return Math.min(forced?.at ?? Infinity, life.plan.static ? Infinity : (life.goneAt ?? Infinity));
}

function stage(life: Life, at: number): string {
  const when = life.hadFault(life.createdAt, at, "kubelet") ? " after a kubelet restart" : "";
  if (life.states.some((seen) => seen.at < at && isFinal(seen.state))) return `a pod that is shown as finished${when}`;
  if (at > life.deadlineAt && at <= life.deletedAt) return `a pod that is past its deadline${when}`;
  return `${at > life.deletedAt ? "a pod in its grace period" : "a running pod"}${when}`;
}

export const VOLUME_INVARIANTS: NodeInvariant[] = [
  {
    id: "empty-dir-keeps-its-files",
    title: "an emptyDir keeps its files through restarts of containers, the kubelet and the runtime",
    promise: PROMISES.emptyDir,
    *judge(life) {
      for (const { entries, sightings, startedAt, filesFound, container } of life.instances) {
        const earlier = life.instances.filter((other) => other.entries[0]!.at < startedAt).length;
        const readings = [
          { at: startedAt, hasData: filesFound >= earlier },
          ...entries,
          ...sightings.map(({ hasData, look }) => ({ at: look.endedAt, hasData })),
        ];
        for (const { at, hasData } of readings.filter(({ at }) => at < promisedUntil(life)))
          yield must(hasData, at, `it is emptied under ${stage(life, at)}`, container.name);
      }
    },
  },
  {
    id: "volume-stays-mounted",
    title: "a volume stays while a container uses it, even if its source is deleted",
    promise: PROMISES.volumeInUse,
    *judge(life) {
      const { volume } = life.plan;
      for (const { sightings, podUid, container } of volume ? life.instances : []) {
        const isThere = ({ source, look }: (typeof sightings)[number]): boolean =>
          volume === "claim"
            ? look.traces.some(
                ({ kind, path }) => kind === "mount" && path.includes(podUid) && path.includes("local-volume"),
              )
            : Boolean(source);
        // One reading may fall into the swap of an update, or before the mount.
        for (const [first, second] of changesIn(sightings.filter(({ look }) => look.endedAt < promisedUntil(life)))) {
          const what = volume === "claim" ? "a claim is unmounted" : "a volume loses its files";
          yield must(
            isThere(first) || isThere(second),
            first.look.at,
            `${what} under ${stage(life, first.look.at)}`,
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
    *judge(life) {
      const edits = life.acts("edit the source").length;
      for (const { sightings, container } of edits > 0 && life.shouldRun ? life.instances.filter(isAlive) : []) {
        const source = sightings.at(-1)?.source;
        yield owes(
          source === String(edits),
          `a ${life.plan.volume} volume keeps an earlier content`,
          `${container.name}: edit ${source} of ${edits}`,
        );
      }
    },
  },
];
