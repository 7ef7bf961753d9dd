import { HostError, InputError } from "../../../base/errors.js";
import type { PlainObject } from "../../../base/objects.js";
import { shortHash, someOf } from "../../../base/text.js";
import { distinct, lineOf, showPath } from "../../../config/diagnostic.js";
import { planKubelet } from "../../../config/plan/kubelet.js";
import { errorFinder, type ConfigPlan, type Setting } from "../../../config/plan/plan.js";
import { readUserFile } from "../../../config/read/user-files.js";
import type { CaseResult, Run } from "../../../model/results.js";
import { KubernetesVersion } from "../../../model/version.js";
import { versionCatalogue } from "../../../model/catalogue.js";
import { identityOf } from "../../../providers/existing/identity.js";
import { connect, namesIn, selectNodes, type ListedNode } from "../../../providers/existing/nodes.js";
import type { ExistingOptions } from "../../../providers/existing/target.js";
import type { Output } from "../../../report/console/terminal.js";
import { openReporter } from "../../../report/record/reporter.js";
import { plural } from "../../../report/view/text.js";
import { runSession, type Session } from "../../../runner/session.js";
import { flatten } from "../../../surface/shapes.js";
import { casesOfFile, holdAgainst, type Held } from "./compare.js";
import { Drift } from "./drift.js";
import { covers, whyLeftOut, whyOfOneNode } from "./fields.js";
import { casesOfUnread, Groups } from "./groups.js";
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

/** Is shown each node's /configz, and then says what it makes of them all. */
interface Comparison {
  add: (node: ListedNode, config: PlainObject) => void;
  conclude: () => { groups: { nodes: string[]; like?: string }[]; cases: CaseResult[]; notes: string[] };
}

function withFile(target: string, file: string, plan: ConfigPlan, ignored: string[], nodes: ListedNode[]): Comparison {
  const { name, settings: all } = plan.nodes[0]!;
  const owners = new Map(nodes.flatMap(({ id, addresses }) => addresses.map((address) => [address, id])));
  const reasonFor = ({ path, asked }: Setting): string | undefined =>
    whyLeftOut(path.join("."), ignored) ?? whyOfOneNode(path.join("."), asked, owners);
  const settings = all.filter((setting) => !reasonFor(setting));
  const notes = all
    .filter(reasonFor)
    .map((setting) => `${showPath(setting.path)} is not compared: ${reasonFor(setting)}`);
  const errorsOn = errorFinder(plan.diagnostics);
  const faulty = new Set(settings.filter((setting) => errorsOn(name, setting).length > 0));
  const found = new Groups<Held>();
  return {
    add: (node, config) => found.add(node.id, ...holdAgainst(settings, faulty, node, config)),
    conclude() {
      const groups = found.sorted();
      return { groups, notes, cases: groups.flatMap((group) => casesOfFile(target, file, settings, group)) };
    },
  };
}

function withEachOther(target: string, ignored: string[]): Comparison {
  const drift = new Drift(ignored);
  return {
    add: (node, config) => drift.add(node, config),
    conclude() {
      const [groups, expected] = [drift.likes(), drift.expectedDifferences()];
      const notes = [
        groups.length > 1 &&
          "a node is compared only with those of its group, which share its OS, release, role and instance type",
        expected.length > 0 && `the groups differ in ${someOf(expected, 50)}, which is no drift`,
        ignored.length > 0 && `--ignore-field leaves out ${ignored.join(", ")}`,
      ];
      return { groups, notes: notes.filter((note) => note !== false), cases: drift.cases(target) };
    },
  };
}

/** The nodes have the last word, so what the file alone shows only explains a difference. */
function tellDiagnostics({ emit }: Session, file: string, { diagnostics }: ConfigPlan): void {
  for (const diagnostic of distinct(diagnostics).filter(({ severity }) => severity !== "note")) {
    const location = { file, line: lineOf(diagnostic) };
    const text = `${file}:${location.line}: ${diagnostic.message}${diagnostic.fix ? `\nFix: ${diagnostic.fix}` : ""}`;
    emit({ type: "notice", notice: { level: "warning", text, location } });
  }
}

function tellGroups({ say }: Session, groups: { nodes: string[]; like?: string }[]): void {
  for (const [index, { nodes, like }] of groups.entries()) {
    const group = `group ${index + 1} of ${groups.length}, ${plural(nodes.length, "node")}${like ? ` (${like})` : ""}`;
    for (let start = 0; start < nodes.length; start += NAMES_A_NOTICE)
      say(`${group}: ${nodes.slice(start, start + NAMES_A_NOTICE).join(", ")}`);
  }
}

/** Compares the /configz of a cluster's nodes with a file, or with each other. It only reads. */
export async function verifyNodes(request: VerifyNodesRequest, signal: AbortSignal): Promise<Run> {
  const { existing, args } = request;
  const ignored = existing.ignoredFields ?? [];
  const file = request.file === undefined ? undefined : await readUserFile(request.file, signal);
  if (file?.cluster)
    throw new InputError(
      `${file.name} is a kind config, and --kubeconfig compares a kubelet config`,
      "Give the KubeletConfiguration that the nodes should have.",
    );
  const visit = await connect(existing, signal);
  const selected = await selectNodes(visit, existing.nodes);
  const named = namesIn(existing.nodes);
  const isLeftOut = ({ id, virtual }: ListedNode): boolean => virtual !== undefined && !named.includes(id);
  const nodes = selected.filter((node) => !isLeftOut(node));
  if (nodes.length === 0)
    throw new HostError(`every selected node of ${visit.where} is virtual`, "Name one with --nodes to read it anyway.");
  const versions = nodes.flatMap(({ version }) => version ?? []).sort((a, b) => a.compare(b));
  const newest = versions.at(-1) ?? KubernetesVersion.of(`${versionCatalogue().default}.0`);
  const plan = file && planKubelet(file, newest);
  const target = newest.toString();

  const work = async (session: Session): Promise<void> => {
    session.say(`reading /configz of ${plural(nodes.length, "node")} of ${visit.where}`);
    const virtual = selected.filter(isLeftOut).map(({ id }) => id);
    if (virtual.length > 0)
      session.say(`left out ${someOf(virtual, NAMES_A_NOTICE)}: a virtual node has no kubelet of yours`);
    if (file && plan) tellDiagnostics(session, file.name, plan);
    const comparison =
      file && plan ? withFile(target, file.name, plan, ignored, nodes) : withEachOther(target, ignored);
    const unmet = new Set(
      ignored.filter((field) => !plan?.nodes[0]?.settings.some(({ path }) => covers(field, path.join(".")))),
    );
    const { unread, gone } = await readConfigs(visit.api, nodes, (node, config) => {
      comparison.add(node, config);
      for (const field of unmet)
        if (Object.keys(flatten(config)).some((path) => covers(field, path))) unmet.delete(field);
    });
    if (gone.length > 0) session.say(`left out ${someOf(gone, NAMES_A_NOTICE)}: removed from the cluster meanwhile`);
    const { groups, cases, notes } = comparison.conclude();
    for (const field of unmet) session.warn(`--ignore-field ${field} names no field that a node has`);
    tellGroups(session, groups);
    notes.forEach(session.say);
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
        cluster: await identityOf(visit, { onlyReads: true }),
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
