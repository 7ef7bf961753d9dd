#!/usr/bin/env node
// Declares the command line. Each command is loaded only when it runs, so that --help is quick.
import { Command, Option } from "commander";
import { packageVersion } from "../base/paths.js";
import { BAD_INPUT, runCommand } from "./exit.js";
import type { RawRunOptions } from "./options/run.js";

const OPTIONS = {
  kubernetes: ["<versions>", "such as 1.34, 1.34.3 or 1.21,1.34 (default: what each suite prefers)"],
  image: ["<reference>", "a kind node image"],
  "image-source": ["<source>", "auto, registry or packages (default: auto)"],
  "image-registry": ["<host[/path]>", "a mirror to pull every image from, in place of Docker Hub"],
  kubelet: ["<file>", "a kubelet binary to put on the workers"],
  runtime: ["<dir>", "a folder with containerd, its shim, ctr, runc or crun, to put on the workers"],
  "kubelet-config": ["<file>", "kubelet settings to run the specs on"],
  "kind-config": ["<file>", "a kind cluster config to run the specs on"],
  kubeconfig: ["<file>", "use this existing cluster, and neither Docker nor kind"],
  context: ["<name>", "the context of --kubeconfig (default: its current one)"],
  nodes: ["<selector>", "a label selector, names, or all (default: for run one node of each kind, for verify all)"],
  "allow-host-access": ["", "on an existing cluster, also run the specs that need a privileged pod"],
  "allow-skips": ["", "on an existing cluster, accept that its policies or a full node keep some specs from running"],
  "leave-pods": [
    "<time>",
    "on an existing cluster, leave two pods on each tested node for this long, such as 12h, to see them through your upgrade",
  ],
  "pull-secret": ["<source>", "credentials for --image-registry: a Docker config file, or NAMESPACE/NAME of a Secret"],
  grep: ["<regex>", "only specs whose full title matches, or the spec with this id"],
  skip: ["<regex>", "no spec whose full title matches"],
  label: ["<labels>", "only specs with one of these labels, such as NodeConformance, and none with a !label"],
  spec: ["<glob...>", 'your own spec files, in place of the built-in suites unless one of them is "built-in"'],
  failed: ["<dir>", "only the specs that failed or erred in this report folder"],
  shard: ["<i/n>", "only this part of the selection"],
  lanes: ["<n>", "the most specs that run at once (default: by the host's size)"],
  "real-time": ["", "keep the kubelet's own clocks"],
  "timeout-scale": ["<x>", "multiply every deadline, for slow hosts (default: 1)"],
  retries: ["<n>", "run a spec that did not pass again; a pass is then flaky (default: 0)"],
  repeat: ["<n>", "run each spec this many times (default: 1)"],
  bail: ["", "start no spec after the first that fails"],
  keep: ["<when>", "leave the cluster running: never, failed or always (default: never)"],
  reuse: ["", "keep the cluster for the next run, and use the last run's"],
  "known-bugs": ["<file...>", 'failures that you expect; "built-in" makes the catalogue apply under --kubelet too'],
  inspect: ["", "run one lane under Node's debugger, with no deadlines"],
  "kubelet-verbosity": ["<n>", "the kubelet's --v, for more in the evidence"],
  strict: ["", "fail on known bugs, flaky specs and warnings too"],
  "report-dir": ["<dir>", "where reports go (default: $ARTIFACTS, else a new folder under reports/)"],
} as const;

type OptionName = keyof typeof OPTIONS;
const RUN_OPTIONS = Object.keys(OPTIONS) as OptionName[];

function addVersions(value: string, earlier?: string): string {
  return earlier === undefined ? value : `${earlier},${value}`;
}

function addPattern(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

const program = new Command("nodeproof")
  .description("Checks that a kubelet behaves as Kubernetes says it does, on kind clusters or on your own.")
  .version(packageVersion())
  .showHelpAfterError("Fix: see --help for what can be given.")
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : BAD_INPUT));

function command(parent: Command, usage: string, description: string, options: OptionName[] = []): Command {
  const declared = parent.command(usage).description(description);
  for (const name of options) {
    const option = new Option(`--${name} ${OPTIONS[name][0]}`.trim(), OPTIONS[name][1]);
    if (name === "kubernetes") option.argParser(addVersions);
    if (name === "grep" || name === "skip" || name === "label") option.argParser(addPattern);
    declared.addOption(option);
  }
  return declared;
}

command(program, "run", "run specs on clusters, and write reports", RUN_OPTIONS).action((options: RawRunOptions) =>
  runCommand(async (signal) => (await import("./run.js")).run(options, signal)),
);

command(program, "list", "show the specs that run would select; needs no engine", RUN_OPTIONS)
  .option("--json", "as JSON")
  .action((options: RawRunOptions) => runCommand(async (signal) => (await import("./list.js")).list(options, signal)));

command(program, "verify [file]", "check a kind or kubelet config, and prove it on live nodes; - is standard input", [
  "kubeconfig",
  "context",
  "nodes",
  "image",
  "image-source",
  "image-registry",
  "kubelet",
  "timeout-scale",
  "keep",
  "report-dir",
])
  .option("--offline", "stop before booting")
  .option(
    "--ignore-field <field>",
    "with --kubeconfig, a field of /configz not to compare, such as logging.verbosity",
    addPattern,
  )
  .option("--apply", "also put per-node kubelet settings into effect")
  .option("--kubernetes <version>", "such as 1.34 or 1.34.3", addVersions)
  .action((file: string | undefined, options: object) =>
    runCommand(async (signal) => (await import("./verify.js")).verify(file, options, signal)),
  );

command(program, "explore", "search for kubelet bugs with generated pods and faults, and write reports", [
  "kubernetes",
  "image",
  "image-source",
  "image-registry",
  "kubelet",
  "runtime",
  "kubelet-config",
  "kind-config",
  "lanes",
  "real-time",
  "timeout-scale",
  "keep",
  "reuse",
  "known-bugs",
  "kubelet-verbosity",
  "strict",
  "report-dir",
])
  .option("--minutes <n>", "for how long new scenarios are begun on each version (default: 10)")
  .option("--seed <seed>", "the same seed gives the same scenarios (default: a new one)")
  .addOption(new Option("--kubeconfig <file>").hideHelp())
  .action((options: object) => runCommand(async (signal) => (await import("./explore.js")).explore(options, signal)));

command(program, "qualify", "compare a candidate with a baseline, and give a verdict", [
  "image-source",
  "image-registry",
  "runtime",
  "kubelet-config",
  "kind-config",
  "grep",
  "skip",
  "label",
  "spec",
  "lanes",
  "timeout-scale",
  "known-bugs",
  "strict",
  "report-dir",
])
  .requiredOption("--baseline <x>", "a version, an image, a kubelet binary or a report folder")
  .requiredOption("--candidate <y>", "a version, an image, a kubelet binary or a report folder")
  .option("--baseline-kubelet <file>", "a kubelet binary, for the baseline alone")
  .option("--baseline-runtime <dir>", "--runtime, for the baseline alone")
  .option("--baseline-kubelet-config <file>", "--kubelet-config, for the baseline alone")
  .option("--candidate-kubelet <file>", "a kubelet binary, for the candidate alone")
  .option("--candidate-runtime <dir>", "--runtime, for the candidate alone")
  .option("--candidate-kubelet-config <file>", "--kubelet-config, for the candidate alone")
  .option("--accept <file>", "changes that you accept, each with a reason")
  .action((options: { baseline: string; candidate: string }) =>
    runCommand(async (signal) => (await import("./qualify.js")).qualify(options, signal)),
  );

command(program, "report <dir...>", "merge shards or nights into one set of reports", ["report-dir"]).action(
  (folders: string[], options: object) =>
    runCommand(async () => (await import("./report.js")).report(folders, options)),
);

const image = command(program, "image", "build and list node images");
command(image, "build [tarball]", "build node images from packages, or one from a Kubernetes server tarball")
  .option("--kubernetes <versions>", "the versions to build from packages (default: the newest)", addVersions)
  .action((tarball: string | undefined, options: object) =>
    runCommand(async (signal) => (await import("./image.js")).buildImages(tarball, options, signal)),
  );
command(image, "list", "show the node images that are here, and the versions that can be had", RUN_OPTIONS)
  .option("--needed", "print the images that run would pull with the same options; needs no engine")
  .action((options: RawRunOptions & { needed?: boolean }) =>
    runCommand(async (signal) => (await import("./image.js")).listImages(options, signal)),
  );

command(program, "setup", "install what is missing")
  .option("--kubernetes <versions>", "also get a kind that is new enough for these", addVersions)
  .action((options: object) => runCommand(async (signal) => (await import("./setup.js")).setup(options, signal)));
command(program, "doctor", "say what this host can run").action(() =>
  runCommand(async (signal) => (await import("./doctor.js")).doctor(signal)),
);
command(program, "clean [cluster]", "remove the clusters that nodeproof left or kept, or a killed run's namespaces", [
  "kubeconfig",
  "context",
]).action((name: string | undefined, options: object) =>
  runCommand(async (signal) => (await import("./clean.js")).clean(name, options, signal)),
);

await program.parseAsync();
