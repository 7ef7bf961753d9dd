import { isKubeletDenial } from "../kube/api-error.js";
import { KubeletError } from "../base/errors.js";
import type { KubeletEndpoints } from "./endpoints.js";

const START_TIME = /^process_start_time_seconds (\S+)/m;
/** The first is small, and old kubelets have the series only in the second. */
const ENDPOINTS = ["/metrics/probes", "/metrics"];
/** /metrics works the time out anew from that of the boot, which moves by a second when the clock is corrected. */
const JITTER_SECONDS = 1.5;

/** When the kubelet's process started, by its node's clock. It is undefined if the kubelet does not tell. */
export async function startTimeOf(endpoints: KubeletEndpoints): Promise<number | undefined> {
  for (const path of ENDPOINTS) {
    const text = await endpoints.peek(path).catch((error: unknown) => {
      if (error instanceof KubeletError && !isKubeletDenial(error)) return "";
      throw error;
    });
    const seconds = Number(START_TIME.exec(text)?.[1]);
    if (seconds > 0) return seconds;
  }
  return undefined;
}

export function isAnotherProcess(before: number | undefined, after: number | undefined): boolean {
  return before !== undefined && after !== undefined && Math.abs(after - before) > JITTER_SECONDS;
}
