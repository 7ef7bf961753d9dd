// The three parts of an indexed Job: its shards, the pod that keeps their reports, and the merge in that pod.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { V1Job } from "@kubernetes/client-node";
import { sharedController } from "../../base/abort.js";
import { HostError, InputError } from "../../base/errors.js";
import { withLock } from "../../base/lock.js";
import { poll } from "../../base/poll.js";
import { isTransient } from "../../kube/api-error.js";
import { KubeApi } from "../../kube/api.js";
import { Connection } from "../../kube/connection.js";
import type { Verdict } from "../../model/verdict.js";
import { print } from "../../report/console/terminal.js";
import { report } from "../report.js";
import { openAccount, type Account } from "./account.js";
import { assertArguments, runAndPack, verdictOf } from "./command.js";
import { Delivery, unpackDeliveries } from "./delivery.js";

const REPORTS = "/reports";
const LOOK_MS = 3000;
/** A line now and then keeps an exec from being cut off as idle. */
const TELL_MS = 60_000;

function variable(name: string): string {
  const value = process.env[name];
  if (value) return value;
  throw new InputError(`${name} is not set`, "Start from examples/in-cluster/job.yaml, whose Job is indexed.");
}

/** Its calls go on after an interruption, which leaves a report to deliver. */
async function apiOf({ kubeconfig }: Account): Promise<KubeApi> {
  return new KubeApi(await Connection.open({ file: kubeconfig }), sharedController().signal);
}

function readJob(api: KubeApi, { namespace }: Account, signal: AbortSignal): Promise<V1Job> {
  const path = `/apis/batch/v1/namespaces/${namespace}/jobs/${variable("JOB_NAME")}`;
  return poll(() => api.until(signal).get<V1Job>(path), { patience: 120, signal, isPending: isTransient });
}

/** By its uid, so that no report of an earlier Job of that name is taken for this one's. */
function folderOf({ metadata }: V1Job): string {
  return join(REPORTS, metadata?.uid ?? "");
}

export async function runShard(args: string[], signal: AbortSignal): Promise<Verdict> {
  assertArguments(args);
  const account = await openAccount();
  const api = await apiOf(account);
  const job = await readJob(api, account, signal);
  const [index, total] = [Number(variable("JOB_COMPLETION_INDEX")) + 1, job.spec?.completions ?? 1];
  if (total > 1 && args[0] !== "run") throw new InputError("only run has shards", "Give the Job one completion.");
  const keeper = { namespace: account.namespace, pod: variable("REPORTS_POD"), container: "reports" };
  const delivery = await Delivery.begin(api, keeper, join(folderOf(job), `shard-${index}`), signal);
  const archive = join(account.scratch, "report.tar.gz");
  signal.throwIfAborted();
  const ending = await runAndPack([...args, ...(total > 1 ? ["--shard", `${index}/${total}`] : [])], account, archive);
  if (ending.hasReport) {
    await delivery.send(archive);
    print(`The pod ${keeper.pod} has the report.`);
  }
  return verdictOf(ending);
}

export async function keepReports(_args: string[], signal: AbortSignal): Promise<Verdict> {
  const alive = setInterval(() => undefined, TELL_MS);
  await once(signal, "abort");
  clearInterval(alive);
  return "ok";
}

async function untilEnded(api: KubeApi, account: Account, signal: AbortSignal): Promise<V1Job> {
  for (let toldAt = 0; ; await sleep(LOOK_MS, undefined, { signal })) {
    const job = await readJob(api, account, signal);
    const { conditions = [], succeeded = 0, failed = 0 } = job.status ?? {};
    if (conditions.some(({ type, status }) => ["Complete", "Failed"].includes(type) && status === "True")) return job;
    if (Date.now() - toldAt < TELL_MS) continue;
    toldAt = Date.now();
    print(`waiting for the Job: ${succeeded + failed} of ${job.spec?.completions} shards have ended`);
  }
}

async function mergeInto(merged: string, job: V1Job, { namespace }: Account): Promise<Verdict> {
  const unpacked = join(REPORTS, "unpacked");
  const folders = await unpackDeliveries(folderOf(job), unpacked);
  if (folders.length === 0)
    throw new HostError(
      `no shard of the Job ${job.metadata?.name} has delivered a report`,
      `\`kubectl logs --namespace ${namespace} --selector job-name=${job.metadata?.name}\` tells why.`,
    );
  return report(folders, { reportDir: merged }).finally(() => rm(unpacked, { recursive: true, force: true }));
}

/** Waits for the Job's end. A shard that has delivered nothing is a gap in the merge, which is no answer. */
export async function mergeReports(_args: string[], signal: AbortSignal): Promise<Verdict> {
  // A merge goes on when its exec is cut off, so only the latest may write.
  const [merged, latest, id] = [join(REPORTS, "merged"), join(REPORTS, "latest-merge"), randomUUID()];
  await withLock("merge", signal, async () => {
    await writeFile(latest, id);
    await rm(merged, { recursive: true, force: true });
  });
  const account = await openAccount();
  const job = await untilEnded(await apiOf(account), account, signal);
  return withLock("merge", signal, async () => {
    if ((await readFile(latest, "utf8")) !== id) throw new HostError("a later merge has taken this one's place");
    return mergeInto(merged, job, account);
  });
}
