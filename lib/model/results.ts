import { z } from "zod";
import { markedFateSchema, markedPodSchema } from "./marked-pods.js";
import { measureSchema } from "./cost.js";
import { qualificationSchema } from "./qualification.js";
import { bothSidesSchema, takeoverSchema } from "./sides.js";
import { factsSchema } from "./symptom.js";

export const FORMAT_VERSION = 1;

/** Only an invariant's case can be a warning. */
export const outcomeSchema = z.enum(["passed", "failed", "error", "skipped", "flaky", "known-bug", "warning"]);
export type Outcome = z.infer<typeof outcomeSchema>;

/** What one wait saw. Consecutive equal sightings are recorded once. */
export const waitSchema = z.object({
  what: z.string(),
  seconds: z.number(),
  met: z.boolean(),
  history: z.array(z.object({ afterSeconds: z.number(), saw: z.string() })),
});
export type WaitRecord = z.infer<typeof waitSchema>;

/** A named check that failed, and the value that it saw. Known bugs are matched by these. */
export const failedCheckSchema = z.object({
  name: z.string(),
  observed: z.string(),
  /** The value is a number that was held against a bound, and so varies from run to run. */
  measured: z.boolean().optional(),
  /** Of a breach of an invariant, whose `observed` is only its description: its code, and the facts that identify it. */
  symptom: z.string().optional(),
  facts: factsSchema.optional(),
});
export type FailedCheck = z.infer<typeof failedCheckSchema>;

/** A line of a user's file. */
export const locationSchema = z.object({ file: z.string(), line: z.number() });
export type Location = z.infer<typeof locationSchema>;

export const problemSchema = z.object({
  message: z.string(),
  location: locationSchema.optional(),
  checks: z.array(failedCheckSchema).optional(),
  expected: z.string().optional(),
  actual: z.string().optional(),
  stack: z.string().optional(),
});
export type Problem = z.infer<typeof problemSchema>;

/** Times in plots are seconds since the spec began. */
export const plotSchema = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("signal"),
    title: z.string(),
    unit: z.enum(["bytes", "count"]),
    threshold: z.number(),
    points: z.array(z.tuple([z.number(), z.number()])),
    moments: z.array(z.object({ at: z.number(), label: z.string() })),
  }),
  z.object({
    kind: z.literal("cpus"),
    title: z.string(),
    readings: z.array(z.object({ at: z.number(), container: z.string(), cpus: z.array(z.number()) })),
  }),
]);
export type Plot = z.infer<typeof plotSchema>;

/** What was done, or what a witness saw, this many seconds after the timeline began. */
export const timelineEventSchema = z.object({
  at: z.number(),
  witness: z.enum(["action", "watch", "journal", "node", "log", "driver", "breach"]),
  text: z.string(),
});
export type TimelineEvent = z.infer<typeof timelineEventSchema>;

/** How hard pressed a node was, with its control plane, for some time. */
export const loadSchema = z.object({
  /** The longest time for which it stood still. */
  longestStallSeconds: z.number(),
  /** The part of the time, from 0 to 1, that a process which was ready to run spent waiting. */
  lag: z.number(),
  /** The tasks of its host that were ready to run, on average, for each CPU. */
  runQueue: z.number(),
  /** The part of the time in which some task waited for a CPU, where the kernel tells it. */
  cpuPressure: z.number().optional(),
  isStarved: z.boolean(),
});
export type Load = z.infer<typeof loadSchema>;

/** A case is identified by its target and its id together. */
export const plannedCaseSchema = z.object({
  /** A spec; a step of the harness, such as creating a cluster; a setting that `verify` checks; or an invariant. */
  kind: z.enum(["spec", "step", "setting", "invariant"]),
  id: z.string(),
  /** The id of a target of the same run. */
  target: z.string(),
  suite: z.string(),
  /** The full title, which begins with the suite's name. */
  title: z.string(),
  labels: z.array(z.string()).optional(),
});
export type PlannedCase = z.infer<typeof plannedCaseSchema>;

export const caseSchema = plannedCaseSchema.extend({
  outcome: outcomeSchema,
  /** Why it did not pass; for a skip, the reason. */
  problem: problemSchema.optional(),
  /**
   * Why a skipped case did not run: the version lacks the feature, the host cannot run it, an existing cluster's policy
   * or a lack of room kept it from running, it needs more access than such a cluster is asked for, or the run ended early.
   */
  skippedFor: z.enum(["version", "host", "cluster", "access", "stopped"]).optional(),
  startedAt: z.string().optional(),
  seconds: z.number(),
  lane: z.string().optional(),
  /** Attempts before the one that this record describes. */
  earlierAttempts: z.array(z.object({ outcome: z.enum(["failed", "error"]), problem: problemSchema })).optional(),
  load: loadSchema.optional(),
  /** Attempts that did not pass on a starved node, and so do not count. */
  starvedAttempts: z.array(z.object({ problem: problemSchema.optional(), load: loadSchema })).optional(),
  /** For each of its pods, the time from its creation until a container ran. */
  podStartSeconds: z.array(z.number()).optional(),
  knownBug: z.object({ link: z.string(), summary: z.string() }).optional(),
  /** Of a failure: the entry for a file of --known-bugs that would excuse it. */
  knownBugEntry: z.string().optional(),
  waits: z.array(waitSchema).optional(),
  plots: z.array(plotSchema).optional(),
  measures: z.array(measureSchema).optional(),
  /** Each time that the spec put another kubelet under running containers. */
  takeovers: z.array(takeoverSchema).optional(),
  /** Of a breach of an invariant: the ids of the specs that met it. */
  metBy: z.array(z.string()).optional(),
  /** Of a breach of an invariant. */
  timeline: z.array(timelineEventSchema).optional(),
  /** Of a finding of `explore`: its shrunk scenario in words, and in how many of its replays that showed the breach. */
  finding: z.object({ steps: z.array(z.string()), replays: z.number(), reproduced: z.number() }).optional(),
  /** Figures and remarks that the spec recorded. */
  notes: z.array(z.string()).optional(),
  /** The lines of the evidence that most likely explain a failure, by where they come from, such as a pod's events. */
  clues: z.array(z.object({ source: z.string(), text: z.string() })).optional(),
  /** Evidence files, relative to the report folder. */
  artifacts: z.array(z.string()).optional(),
  /** The command that runs this case again. */
  rerun: z.string().optional(),
});
export type CaseResult = z.infer<typeof caseSchema>;

/** What a kubelet exposes under the reference workload. */
export const surfaceSchema = z.object({
  /** By endpoint, then by family. */
  metrics: z.record(
    z.string(),
    z.record(z.string(), z.object({ type: z.string(), labels: z.array(z.string()), deprecated: z.boolean() })),
  ),
  /** The JSON type of each Summary API field, by path. */
  summary: z.record(z.string(), z.string()),
  /** Each /configz value, by path. */
  config: z.record(z.string(), z.unknown()),
  /** The kubelet's paths that were asked first, for the families that have no series until then. */
  asked: z.array(z.string()).optional(),
});
export type Surface = z.infer<typeof surfaceSchema>;

/** What a worker really ran, as the node itself told. */
export const nodeSoftwareSchema = z.object({
  /** Such as "1.34.0". */
  kubelet: z.string(),
  /** Such as "containerd 2.1.9". */
  runtime: z.string(),
  /** Such as "runc 1.3.6". */
  ociRuntime: z.string(),
  kernel: z.string(),
  cgroupDriver: z.string(),
});
export type NodeSoftware = z.infer<typeof nodeSoftwareSchema>;

/** A node of an existing cluster. */
export const existingNodeSchema = z.object({
  name: z.string(),
  osImage: z.string(),
  architecture: z.string(),
  /** How many of the selected nodes have its kubelet, runtime, OS image and architecture, itself included. */
  alike: z.number(),
  cgroupVersion: z.union([z.literal(1), z.literal(2)]).optional(),
  cpus: z.number().optional(),
});
export type ExistingNode = z.infer<typeof existingNodeSchema>;

/** A kubelet under test. */
export const targetSchema = z.object({
  /** Unique within a run, and the same in every shard. The version, or the name of an existing node. */
  id: z.string(),
  version: z.string(),
  image: z.string().optional(),
  imageDigest: z.string().optional(),
  /** The version of the image, and so of the control plane. */
  imageVersion: z.string().optional(),
  /** The two sides that took turns on its nodes. */
  sides: bothSidesSchema.optional(),
  /** The binary given with --kubelet. */
  kubelet: z.object({ file: z.string(), sha256: z.string() }).optional(),
  /** The folder given with --runtime, and a hash of the programs that were taken from it. */
  runtime: z.object({ folder: z.string(), sha256: z.string() }).optional(),
  node: existingNodeSchema.optional(),
  software: nodeSoftwareSchema.optional(),
  surface: surfaceSchema.optional(),
});
export type Target = z.infer<typeof targetSchema>;

export const hostSchema = z.object({
  cgroupVersion: z.union([z.literal(1), z.literal(2)]),
  cpus: z.number(),
  engine: z.string(),
});
export type HostSummary = z.infer<typeof hostSchema>;

/** An existing cluster, and who acted on it. */
export const clusterIdentitySchema = z.object({
  /** Those of the kubeconfig's entries. */
  name: z.string(),
  context: z.string(),
  server: z.string(),
  /** That of the namespace kube-system, which lasts as long as the cluster. */
  uid: z.string().optional(),
  user: z.string().optional(),
});
export type ClusterIdentity = z.infer<typeof clusterIdentitySchema>;

export const noticeSchema = z.object({
  level: z.enum(["info", "warning"]),
  text: z.string(),
  location: locationSchema.optional(),
});
export type Notice = z.infer<typeof noticeSchema>;

/** What is known of a run before it starts. */
export const runHeaderSchema = z.object({
  id: z.string(),
  command: z.enum(["run", "verify", "explore"]),
  /** The arguments after the program's name. */
  args: z.array(z.string()),
  startedAt: z.string(),
  /** Covers the whole selection, so it is equal in all shards of it. */
  planHash: z.string(),
  shard: z.object({ index: z.int().min(1), total: z.int().min(1).max(10_000) }).optional(),
  strict: z.boolean(),
  /** True if it ran on a cluster that was given with --kubeconfig. */
  existingCluster: z.boolean().optional(),
  cluster: clusterIdentitySchema.optional(),
  /** The user has accepted that the cluster keeps some specs from running. */
  allowsSkips: z.boolean().optional(),
  /** Of `verify`: the parts of the file whose effect a boot does not show. */
  unproven: z.array(z.string()).optional(),
  /** A hash of the settings in each config file that the run was given. */
  configs: z.object({ kubelet: z.string().optional(), kind: z.string().optional() }).optional(),
});
export type RunHeader = z.infer<typeof runHeaderSchema>;

export const runSchema = runHeaderSchema.extend({
  /** Absent while the run goes on, and when it was killed. */
  finishedAt: z.string().optional(),
  interruptedBy: z.enum(["SIGINT", "SIGTERM", "SIGHUP"]).optional(),
  /** In a merge of many nights, an old run lacks most details of its cases. This folder had them all. */
  abridgedFrom: z.string().optional(),
  host: hostSchema.optional(),
  /** On an existing cluster: those that it left with --leave-pods, and what had become of those of earlier runs. */
  markedPods: z
    .object({ left: z.array(markedPodSchema).optional(), found: z.array(markedFateSchema).optional() })
    .optional(),
  targets: z.array(targetSchema),
  cases: z.array(caseSchema),
  notices: z.array(noticeSchema),
});
export type Run = z.infer<typeof runSchema>;

/** The content of results.json: one run, or several after a merge or a qualification. */
export const resultsSchema = z.object({
  formatVersion: z.literal(FORMAT_VERSION),
  tool: z.object({ name: z.literal("nodeproof"), version: z.string() }),
  runs: z.array(runSchema),
  /** Present after a merge. Its gaps are the shards that were missing, doubled or of different builds. */
  merge: z.object({ gaps: z.array(z.string()) }).optional(),
  qualification: qualificationSchema.optional(),
});
export type Results = z.infer<typeof resultsSchema>;
