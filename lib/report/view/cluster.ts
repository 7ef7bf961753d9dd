import type { ClusterIdentity, Run } from "../../model/results.js";

/** Such as "prod (https://10.0.0.1:6443, uid 7c1e…), as jane". */
export function describeCluster({ name, server, uid, user }: ClusterIdentity): string {
  return `${name} (${server}${uid ? `, uid ${uid}` : ""})${user ? `, as ${user}` : ""}`;
}

/** A line for each existing cluster that these runs were on. */
export function clusterLines(runs: Run[]): string[] {
  return [...new Set(runs.flatMap(({ cluster }) => (cluster ? `Cluster: ${describeCluster(cluster)}` : [])))];
}
