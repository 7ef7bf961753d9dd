#!/usr/bin/env node
// The program of the image's pods: it runs nodeproof under the pod's service account, and gets the report out.
import { InputError } from "../../base/errors.js";
import type { Verdict } from "../../model/verdict.js";
import { runCommand } from "../exit.js";
import { keepReports, mergeReports, runShard } from "./job.js";
import { runPlugin } from "./sonobuoy.js";

const ROLES: Map<string, (args: string[], signal: AbortSignal) => Promise<Verdict>> = new Map([
  ["shard", runShard],
  ["keep", keepReports],
  ["merge", mergeReports],
  ["sonobuoy", runPlugin],
]);

const [role = "", ...args] = process.argv.slice(2);

await runCommand((signal) => {
  const play = ROLES.get(role);
  if (play) return play(args, signal);
  const fix = `Give one of ${[...ROLES.keys()].join(", ")}, as docs/in-cluster.md shows.`;
  return Promise.reject(new InputError(`nodeproof-pod has no command ${JSON.stringify(role)}`, fix));
});
