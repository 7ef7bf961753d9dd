import type { Call } from "./calls.js";

/** A line for each call, with the words that say what it was about. Requests are left out, because they hold secrets. */
export function logOf<Request>(calls: Call<Request>[], subjectOf: (call: Call<Request>) => unknown[]): string {
  const lineOf = (call: Call<Request>): string => {
    const { method, arrivedAt, doneAt, endedAt, outcome = "open", fault, message } = call;
    const ending = [`-> ${outcome}`, endedAt && `after ${(endedAt - arrivedAt).toFixed(2)} s`];
    const remarks = [fault && `[fault: ${fault}]`, doneAt && outcome !== "OK" && "[carried out]", message];
    const words = [new Date(arrivedAt * 1000).toISOString(), method, ...subjectOf(call), ...ending, ...remarks];
    return words.filter(Boolean).join(" ");
  };
  return calls.map(lineOf).join("\n");
}
