import { messageOf, NodeproofError } from "../../../base/errors.js";
import { groupBy } from "../../../base/objects.js";
import { nonEmptyLines } from "../../../base/text.js";
import { versionCatalogue } from "../../../model/catalogue.js";
import { KubernetesVersion } from "../../../model/version.js";
import { bootObstacle, defaultLanes, inotifyLimit, needsCgroupV1Consent } from "./capabilities.js";
import { findCondaClient } from "./conda.js";
import { withEngine, type Engine, type EngineFacts } from "./engine.js";
import { freeEngineBytes } from "./engine-disk.js";
import { findKind, whyTooOld } from "./kind-install.js";
import { findProgram, isLinuxRoot } from "./programs.js";

export interface Diagnosis {
  topic: string;
  /** A problem stops every run; a limit stops or slows some. */
  level: "ok" | "limit" | "problem";
  text: string;
  fix?: string;
}

const GIB = 2 ** 30;
const ENOUGH_DISK_GIB = 8;

function judged(topic: string, text: string, fine: boolean, fix: string): Diagnosis {
  return fine ? { topic, level: "ok", text } : { topic, level: "limit", text, fix };
}

function versions(engine: Engine, facts: EngineFacts): Diagnosis[] {
  const { packages, registry } = versionCatalogue();
  const known = (engine.sealed ? packages.map(({ version }) => version) : registry).map((text) =>
    KubernetesVersion.of(text),
  );
  const rows = [...groupBy(known, (version) => bootObstacle(version, facts)?.fix ?? "")].map(([fix, group]) => {
    const series = [...new Set(group.map((version) => version.series))].join(", ");
    const obstacle = group[0] && bootObstacle(group[0], facts);
    return judged("versions", obstacle ? `not ${series}: ${obstacle.message}` : series, !obstacle, fix);
  });
  if (needsCgroupV1Consent(KubernetesVersion.of("1.35.0"), facts)) {
    rows.push({
      topic: "versions",
      level: "ok",
      text: "1.35 and later need failCgroupV1: false here, which nodeproof sets",
    });
  }
  return rows;
}

async function disk(engine: Engine, facts: EngineFacts, signal: AbortSignal): Promise<Diagnosis> {
  const patterns = ["kindest/node", "nodeproof/*", "busybox"].map((name) => `--filter=reference=${name}`);
  const [image] = nonEmptyLines(await engine.docker(["image", "ls", "--quiet", ...patterns], { signal }));
  const bytes = await freeEngineBytes(engine, facts, image, signal);
  if (bytes === undefined)
    return judged(
      "disk",
      "the engine's disk is on another machine",
      false,
      "Pull busybox, through which it is measured.",
    );
  return judged(
    "disk",
    `${(bytes / GIB).toFixed(0)} GiB free on the engine's disk${facts.localFolder ? `, in ${facts.localFolder}` : ""}`,
    bytes / GIB >= ENOUGH_DISK_GIB,
    `Free ${ENOUGH_DISK_GIB} GiB there${engine.sealed ? ", or set NODEPROOF_HOME" : ""}. With less, a run takes fewer lanes.`,
  );
}

async function ofEngine(engine: Engine, signal: AbortSignal): Promise<Diagnosis[]> {
  const facts = await engine.facts(signal);
  const where = engine.sealed ? "private and sealed" : engine.env.DOCKER_HOST;
  const memory = facts.memoryBytes / GIB;
  return [
    { topic: "engine", level: "ok", text: `Docker ${facts.version}, ${facts.rootless ? "rootless, " : ""}${where}` },
    { topic: "cgroup", level: "ok", text: `v${facts.cgroupVersion}` },
    judged(
      "CPUs",
      `${facts.cpus}, for up to ${defaultLanes(facts)} lanes`,
      facts.cpus >= 2,
      "CPUManager specs skip with one CPU: give the engine two.",
    ),
    judged("memory", `${memory.toFixed(1)} GiB`, memory >= 3, "Give the engine 3 GiB or more."),
    await disk(engine, facts, signal),
    ...versions(engine, facts),
  ];
}

function inotify(): Diagnosis[] {
  return (
    [
      ["max_user_instances", 512],
      ["max_user_watches", 65536],
    ] as const
  ).flatMap(([name, enough]) => {
    const limit = inotifyLimit(name);
    return limit === undefined
      ? []
      : judged(
          "inotify",
          `${name} is ${limit}`,
          limit >= enough,
          `For more lanes: sudo sysctl fs.inotify.${name}=${enough}`,
        );
  });
}

function imageBuilding(): Diagnosis {
  if (!isLinuxRoot()) {
    return judged("packages", "images from packages need root on Linux", false, "Use --image-source registry.");
  }
  const missing = [!findProgram("mmdebstrap") && "mmdebstrap", !findCondaClient() && "micromamba"]
    .filter(Boolean)
    .join(" and ");
  return judged(
    "packages",
    missing ? `images from packages need ${missing}` : "images can be built from packages",
    !missing,
    `Install ${missing}, or use --image-source registry.`,
  );
}

async function kind(): Promise<Diagnosis> {
  const newest = KubernetesVersion.of(versionCatalogue().registry.at(-1) ?? "");
  const found = await findKind(newest);
  if (!found) return judged("kind", "not installed", false, "Run `nodeproof setup`.");
  const tooOld = whyTooOld(found, newest);
  return judged("kind", tooOld?.message ?? `kind version ${found.version ?? "unknown"}`, !tooOld, tooOld?.fix ?? "");
}

export async function diagnose(signal: AbortSignal): Promise<Diagnosis[]> {
  const engine = await withEngine(signal, (found) => ofEngine(found, signal)).catch((error: unknown): Diagnosis[] => [
    {
      topic: "engine",
      level: "problem",
      text: messageOf(error),
      fix: error instanceof NodeproofError ? error.fix : undefined,
    },
  ]);
  return [...engine, ...inotify(), await kind(), imageBuilding()];
}
