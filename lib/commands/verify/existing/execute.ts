import { InputError } from "../../../base/errors.js";
import type { PlainObject } from "../../../base/objects.js";
import { shortHash } from "../../../base/text.js";
import { distinct, lineOf } from "../../../config/diagnostic.js";
import { planKubelet } from "../../../config/plan/kubelet.js";
import { errorFinder, type ConfigPlan } from "../../../config/plan/plan.js";
import { readUserFile } from "../../../config/read/user-files.js";
import type { CaseResult, Run } from "../../../model/results.js";
import { KubernetesVersion } from "../../../model/version.js";
import { versionCatalogue } from "../../../model/catalogue.js";
import { connect, selectNodes, type ListedNode, type Visit } from "../../../providers/existing/nodes.js";
import type { ExistingOptions } from "../../../providers/existing/target.js";
import type { Output } from "../../../report/console/terminal.js";
import { openReporter } from "../../../report/record/reporter.js";
import { plural } from "../../../report/view/text.js";
import { runSession, type Session } from "../../../runner/session.js";
import {
  casesOfDifferences,
  casesOfFile,
  casesOfUnread,
  Groups,
  holdAgainst,
  meaningsOf,
  type Group,
  type Held,
} from "./compare.js";
import { readConfigs } from "./read-nodes.js";

const NAMES_A_NOTICE = 100;

export interface VerifyNodesRequest {
  existing: ExistingOptions;
  /** Without one, the nodes are compared with each other. */
  file?: string;
  reportFolder: string;
  args: string[];
  /** Standard output by default. */
  output?: Output;
}

interface Comparison {
  groups: Group<unknown>[];
  cases: CaseResult[];
  unread: Map<string, string>;
}

async function withFile(
  { api }: Visit,
  nodes: ListedNode[],
  target: string,
  file: string,
  plan: ConfigPlan,
): Promise<Comparison> {
  const { name, settings } = plan.nodes[0]!;
  const errorsOn = errorFinder(plan.diagnostics);
  const faulty = new Set(settings.filter((setting) => errorsOn(name, setting).length > 0));
  const found = new Groups<Held>();
  const unread = await readConfigs(api, nodes, ({ id }, config) =>
    found.add(id, ...holdAgainst(settings, faulty, config)),
  );
  const groups = found.sorted();
  return { groups, unread, cases: groups.flatMap((group) => casesOfFile(target, file, settings, group)) };
}

async function withEachOther({ api }: Visit, nodes: ListedNode[], target: string): Promise<Comparison> {
  const found = new Groups<[PlainObject, PlainObject]>();
  const unread = await readConfigs(api, nodes, ({ id }, config) => {
    const seen = meaningsOf(config);
    found.add(id, seen[0], seen);
  });
  const groups = found.sorted();
  return { groups, unread, cases: casesOfDifferences(target, groups) };
}

function tellGroups({ say }: Session, groups: Group<unknown>[]): void {
  for (const [index, { nodes }] of groups.entries()) {
    for (let start = 0; start < nodes.length; start += NAMES_A_NOTICE)
      say(
        `group ${index + 1} of ${groups.length}, ${plural(nodes.length, "node")}: ${nodes.slice(start, start + NAMES_A_NOTICE).join(", ")}`,
      );
  }
}

/** Compares the /configz of a cluster's nodes with a file, or with each other. It only reads. */
export async function verifyNodes(request: VerifyNodesRequest, signal: AbortSignal): Promise<Run> {
  const { existing, args } = request;
  const file = request.file === undefined ? undefined : await readUserFile(request.file, signal);
  if (file?.cluster)
    throw new InputError(
      `${file.name} is a kind config, and --kubeconfig compares a kubelet config`,
      "Give the KubeletConfiguration that the nodes should have.",
    );
  const visit = await connect(existing, signal);
  const nodes = await selectNodes(visit, existing.nodes);
  const versions = nodes.flatMap(({ version }) => version ?? []).sort((a, b) => a.compare(b));
  const newest = versions.at(-1) ?? KubernetesVersion.of(`${versionCatalogue().default}.0`);
  const plan = file && planKubelet(file, newest);
  const target = newest.toString();

  const work = async (session: Session): Promise<void> => {
    session.say(`reading /configz of ${plural(nodes.length, "node")} of ${visit.where}`);
    // The nodes have the last word, so what the file alone shows only explains a difference.
    for (const diagnostic of distinct(plan?.diagnostics ?? []).filter(({ severity }) => severity !== "note"))
      session.warn(
        `${file?.name}:${lineOf(diagnostic)}: ${diagnostic.message}${diagnostic.fix ? `\nFix: ${diagnostic.fix}` : ""}`,
      );
    const { groups, cases, unread } = await (file && plan
      ? withFile(visit, nodes, target, file.name, plan)
      : withEachOther(visit, nodes, target));
    tellGroups(session, groups);
    for (const result of [...cases, ...casesOfUnread(target, unread)]) session.emit({ type: "case-finished", result });
  };
  return runSession(
    {
      header: {
        command: "verify",
        args,
        planHash: shortHash([file?.name, nodes.map(({ id }) => id)]),
        strict: false,
        existingCluster: true,
      },
      targets: [{ id: target, version: target }],
      planned: [],
      fallbackStep: { id: "nodes-read", title: "shows the configuration of its nodes" },
      work,
      conclude: () => undefined,
    },
    await openReporter({ folder: request.reportFolder, output: request.output }),
    signal,
  );
}
