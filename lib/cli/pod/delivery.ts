// A shard's report reaches the pod that keeps them by exec, which needs no volume, no Service and no DNS.
import { createReadStream } from "node:fs";
import { mkdir, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { HostError } from "../../base/errors.js";
import { exec } from "../../base/exec.js";
import { poll } from "../../base/poll.js";
import { isRefusedForGood } from "../../kube/api-error.js";
import type { KubeApi } from "../../kube/api.js";
import type { ExecTarget } from "../../kube/pod-exec.js";

/** Each is one exec, which must end within a request's patience. */
const PIECE_BYTES = 2 * 2 ** 20;
const PATIENCE_SECONDS = 300;
const WHOLE = ".whole";

// Each may be repeated. Older servers cannot end an exec's input, so a piece is read by its length.
const BEGIN = 'rm -rf "$1" && mkdir -p "$1"';
const PIECE = 'head -c "$2" >"$1" && [ "$(wc -c <"$1")" -eq "$2" ]';
const END = '[ ! -d "$1" ] || { rm -rf "$2" && mv "$1" "$2"; }';

export class Delivery {
  private readonly api: Pick<KubeApi, "exec">;
  private readonly keeper: ExecTarget;
  private readonly folder: string;

  private constructor(api: Delivery["api"], keeper: ExecTarget, folder: string) {
    this.api = api;
    this.keeper = keeper;
    this.folder = folder;
  }

  /** Is called before the run, so that none is made in vain. */
  static async begin(
    api: Delivery["api"],
    keeper: ExecTarget,
    folder: string,
    signal?: AbortSignal,
  ): Promise<Delivery> {
    const delivery = new Delivery(api, keeper, folder);
    await delivery.sh(BEGIN, [folder], { signal });
    return delivery;
  }

  async send(archive: string): Promise<void> {
    let count = 0;
    for await (const input of createReadStream(archive, { highWaterMark: PIECE_BYTES }) as AsyncIterable<Buffer>)
      await this.sh(PIECE, [`${this.folder}/${String(count++).padStart(6, "0")}`, String(input.length)], { input });
    await this.sh(END, [this.folder, this.folder + WHOLE]);
  }

  private async sh(
    script: string,
    args: string[],
    given: { input?: Buffer; signal?: AbortSignal } = {},
  ): Promise<void> {
    const attempt = async (): Promise<void> => {
      const { exitCode, stderr } = await this.api.exec(this.keeper, ["sh", "-c", script, "sh", ...args], given.input);
      if (exitCode !== 0) throw new Error(stderr.trim() || "it got only a part");
    };
    const isPending = (error: Error): boolean => !isRefusedForGood(error);
    await poll(attempt, { patience: PATIENCE_SECONDS, intervalMs: 3000, signal: given.signal, isPending }).catch(
      (error: Error) => {
        given.signal?.throwIfAborted();
        const { namespace, pod } = this.keeper;
        throw new HostError(
          `the pod ${namespace}/${pod} does not take the report: ${error.message}`,
          "See that it runs and has room, and that the Job's account may exec in it.",
        );
      },
    );
  }
}

/** Unpacks each report that has come whole, and returns their folders. */
export async function unpackDeliveries(folder: string, into: string): Promise<string[]> {
  const names = (await readdir(folder).catch(() => [])).filter((name) => name.endsWith(WHOLE)).sort();
  await rm(into, { recursive: true, force: true });
  const reports: string[] = [];
  for (const name of names) {
    const report = join(into, name.slice(0, -WHOLE.length));
    await mkdir(report, { recursive: true });
    await exec("sh", ["-c", 'cat "$1"/* | tar -xzf - -C "$2"', "sh", join(folder, name), report], { patience: 600 });
    reports.push(report);
  }
  return reports;
}
