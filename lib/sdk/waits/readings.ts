import { sharedState } from "../declare/shared-state.js";

/** Tells the wait whose check is running, if one is, that the check has read this path of the API. */
export function noteRequest(path: string): void {
  sharedState.reading.getStore()?.push(path);
}
