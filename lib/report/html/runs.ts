import { shellQuote } from "../../base/text.js";
import type { Results, Run, Target } from "../../model/results.js";
import { describeCluster } from "../view/cluster.js";
import { describeAlike } from "../view/columns.js";
import { kubeletName, sidesOf } from "../view/kubelet-name.js";
import { plural } from "../view/text.js";
import { describeSoftware } from "../view/traits.js";
import type { View } from "../view/view.js";
import { withBugLinks } from "./bug-links.js";
import { type Content, folded, html, section, table } from "./markup.js";
import { notices } from "./verdict.js";

const MAX_TARGETS = 4;
const UNFOLDED_RUNS = 8;
const MAX_RUNS = 1000;

export function runName(results: Results, run: Run): string {
  const { targets, shard, startedAt } = run;
  return [
    sidesOf(results, run).join(" and "),
    targets.length > MAX_TARGETS
      ? plural(targets.length, run.existingCluster ? "node" : "kubelet")
      : targets.map((target) => kubeletName(target)).join(", "),
    shard && `shard ${shard.index}/${shard.total}`,
    `${startedAt.slice(0, 16).replace("T", " ")} UTC`,
  ]
    .filter(Boolean)
    .join(" · ");
}

function targetLines(run: Run, target: Target): Content {
  return [
    target.node && [target.node.name, describeAlike(target)].filter(Boolean).join(", "),
    target.image,
    target.imageDigest,
    target.kubelet && `kubelet sha256:${target.kubelet.sha256}`,
    target.runtime && `runtime sha256:${target.runtime.sha256}`,
    describeSoftware([{ run, target }]),
  ].map((line) => line && html`<div><code>${line}</code></div>`);
}

function runRow(results: Results, run: Run): Content[] {
  const { host, targets, args, existingCluster, cluster, abridgedFrom } = run;
  const lines = targets.map((target) => targetLines(run, target));
  const machine = host && `${plural(host.cpus, "CPU")}, cgroup v${host.cgroupVersion}, ${host.engine}`;
  return [
    [runName(results, run), abridgedFrom && html`<div><small>abridged from ${abridgedFrom}</small></div>`],
    html`<code>${["nodeproof", ...args].map(shellQuote).join(" ")}</code>`,
    cluster ? describeCluster(cluster) : existingCluster ? "an existing cluster" : machine,
    targets.length > MAX_TARGETS
      ? html`<details>
          <summary>All ${targets.length}</summary>
          ${lines}
        </details>`
      : lines,
  ];
}

export function runs(view: View): Content {
  const { results, skips } = view;
  const head = ["Run", "Command", "Host", results.runs.some((run) => run.existingCluster) ? "Nodes" : "Images"];
  const rows = results.runs.slice(-MAX_RUNS).map((run) => runRow(results, run));
  const [earlier, last] = [rows.slice(0, -UNFOLDED_RUNS), rows.slice(-UNFOLDED_RUNS)];
  const skipped = skips.map(({ column, count, reason }) => [column, count, withBugLinks(reason)]);
  const notes = notices(view, "info");
  return section("runs", "Runs", [
    earlier.length > 0 && folded(plural(earlier.length, "earlier run"), table(head, earlier)),
    table(head, last),
    skips.length > 0 && folded("Why specs were skipped", table(["Kubelet", "Specs", "Reason"], skipped)),
    notes.length > UNFOLDED_RUNS ? folded("Notes", notes) : notes,
  ]);
}
