import { existsSync } from "node:fs";
import { statfs } from "node:fs/promises";
import { dirname } from "node:path";
import { messageOf, NodeproofError } from "../base/errors.js";
import { tryExec } from "../base/exec.js";
import { homePath } from "../base/paths.js";
import { versionCatalogue } from "../model/catalogue.js";
import { KubernetesVersion } from "../model/version.js";
import { defaultLanes, inotifyLimit, needsCgroupV1Consent, whyUnbootable } from "./capabilities.js";
import { findCondaClient } from "./conda.js";
import { withEngine, type Engine, type EngineFacts } from "./engine.js";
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
  const series = (test: (version: KubernetesVersion) => unknown): string =>
    [...new Set(known.filter(test).map((each) => each.series))].join(", ");
  const unbootable = series((version) => whyUnbootable(version, facts));
  const rows: Diagnosis[] = [
    { topic: "versions", level: "ok", text: series((version) => !whyUnbootable(version, facts)) },
  ];
  if (unbootable) {
    rows.push(
      judged(
        "versions",
        `${unbootable} need cgroup v1`,
        false,
        "Boot the host with systemd.unified_cgroup_hierarchy=0.",
      ),
    );
  }
  if (needsCgroupV1Consent(KubernetesVersion.of("1.35.0"), facts)) {
    rows.push({
      topic: "versions",
      level: "ok",
      text: "1.35 and later need failCgroupV1: false here, which nodeproof sets",
    });
  }
  return rows;
}

async function ofEngine(engine: Engine, signal: AbortSignal): Promise<Diagnosis[]> {
  const facts = await engine.facts(signal);
  const where = engine.sealed ? "private and sealed" : engine.env.DOCKER_HOST;
  const memory = facts.memoryBytes / GIB;
  return [
    { topic: "engine", level: "ok", text: `Docker ${facts.version}, ${where}` },
    { topic: "cgroup", level: "ok", text: `v${facts.cgroupVersion}` },
    judged(
      "CPUs",
      `${facts.cpus}, for ${defaultLanes(facts)} lanes`,
      facts.cpus >= 2,
      "CPUManager specs skip with one CPU: give the engine two.",
    ),
    judged("memory", `${memory.toFixed(1)} GiB`, memory >= 3, "Give the engine 3 GiB or more."),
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

async function disk(folder: string): Promise<Diagnosis> {
  if (!existsSync(folder)) return disk(dirname(folder));
  const { bavail, bsize } = await statfs(folder);
  const free = (bavail * bsize) / GIB;
  return judged(
    "disk",
    `${free.toFixed(0)} GiB free in ${folder}`,
    free >= ENOUGH_DISK_GIB,
    `Free ${ENOUGH_DISK_GIB} GiB, or set NODEPROOF_HOME.`,
  );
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

async function tools(): Promise<Diagnosis[]> {
  const kind = findProgram("kind");
  return [
    judged(
      "kind",
      kind ? (await tryExec(kind, ["--version"])).stdout : "not installed",
      Boolean(kind),
      "Run `nodeproof setup`.",
    ),
    imageBuilding(),
  ];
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
  return [...engine, ...inotify(), await disk(homePath()), ...(await tools())];
}
