import { writeFileSync } from "node:fs";
import { cp } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "chai";
import { deriveImage } from "../../lib/providers/kind/image/store.js";
import { alteredKubelet } from "../support/altered-kubelet.js";
import { runCli } from "../support/cli.js";
import { readReport, type Report } from "../support/report.js";
import { useEngine } from "../support/sandbox.js";
import { grepFor, SABOTAGED } from "../support/slice.js";
import { temporaryFolder } from "../support/temporary.js";

describe("a sabotaged kubelet", () => {
  const host = useEngine();

  /** A copy of a release's kubelet in which the last letter of each text is an X. */
  function misspeltKubelet(version: string, texts: string[]): Promise<string> {
    return alteredKubelet(
      host.engine,
      version,
      Object.fromEntries(texts.map((text) => [text, `${text.slice(0, -1)}X`])),
    );
  }

  function configWith(fields: string): string {
    const file = join(temporaryFolder(), "wrong.yaml");
    writeFileSync(file, `apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n${fields}\n`);
    return file;
  }

  async function runFailing(titles: string[], ...args: string[]): Promise<Report> {
    const folder = temporaryFolder();
    const options = ["--image-source", "packages", "--lanes", "4", "--report-dir", folder];
    const { exitCode, output } = await runCli(["run", ...grepFor(titles), ...options, ...args]);
    expect(exitCode, output).to.equal(1);
    return readReport(folder);
  }

  function expectFailure(report: Report, title: string, message: RegExp): void {
    const { outcome, problem } = report.caseOf(title);
    expect(problem?.message ?? "", problem?.message).to.match(message);
    expect(outcome).to.equal("failed");
  }

  it("fails DynamicKubeletConfig when a metric of its config is lost", async () => {
    const kubelet = await misspeltKubelet("1.21.2", ["node_config_assigned"]);
    const report = await runFailing([SABOTAGED.DynamicKubeletConfig], "--kubelet", kubelet);

    expectFailure(
      report,
      SABOTAGED.DynamicKubeletConfig,
      /kubelet_node_config_assigned.* the family is missing.*matches the known bug/s,
    );
  });

  it("does not take a metric that an image has lost for good for the known race", async () => {
    const kubelet = await misspeltKubelet("1.21.2", ["node_config_assigned"]);
    const from = (await runCli(["image", "build", "--kubernetes", "1.21.2"])).stdout.trim();
    const tag = "nodeproof/sabotaged:v1.21.2";
    const stage = async (root: string) => (await cp(kubelet, join(root, "usr/bin/kubelet")), []);
    await deriveImage(
      { engine: host.engine, signal: new AbortController().signal, say: console.log },
      { from, tag, stage },
    );
    const folder = temporaryFolder();
    const args = ["--image", tag, ...grepFor([SABOTAGED.DynamicKubeletConfig]), "--report-dir", folder];
    const { exitCode, output } = await runCli(["run", ...args]).finally(() => host.engine.docker(["image", "rm", tag]));

    expect(exitCode, output).to.equal(1);
    expectFailure(readReport(folder), SABOTAGED.DynamicKubeletConfig, /the family is missing.*passed on no rerun/s);
  });

  it("fails a spec whose control does not work, although the spec has a known bug or its outcome is right", async () => {
    const sidecar = "Eviction evicts a pod whose sidecar exceeds its storage limit";
    const spared = "Eviction spares pods within their storage limits, and critical pods beyond them";
    const quota = "CPUManager lifts the CFS quota of a container with an exclusive CPU";
    const config = configWith("localStorageCapacityIsolation: false\ncpuCFSQuota: false");
    const report = await runFailing([sidecar, spared, quota], "--kubernetes", "1.34.3", "--kubelet-config", config);

    expectFailure(report, sidecar, /the pod's state: expected 'Running/);
    expectFailure(
      report,
      spared,
      /until every volume is measured; last saw: the kubelet answers \/stats\/summary with 500/,
    );
    expectFailure(report, quota, /a shared container's quota/);
  });

  describe("of 1.34.3", () => {
    const FAILURES = {
      KubeletConfig: ["ignores a field", /podPidsLimit/],
      Metrics: ["loses a metric", /kubelet_pleg_relist_duration_seconds is missing/],
      SummaryAPI: ["loses a field", /memory\.rssBytes/],
      CPUManager: ["sets no CFS quota", /expected Infinity to equal 0\.5/],
      Eviction: ["measures no volume", /is evicted; last saw: the pod's state: expected 'Running/],
    } as const;
    const suites = Object.keys(FAILURES) as (keyof typeof FAILURES)[];
    let report: Report;

    before(async () => {
      const kubelet = await misspeltKubelet("1.34.3", [
        'json:"podPidsLimit',
        "pleg_relist_duration_seconds",
        'json:"rssBytes',
      ]);
      const config = configWith("cpuCFSQuota: false\nvolumeStatsAggPeriod: 1h");
      const titles = suites.map((suite) => SABOTAGED[suite]);
      report = await runFailing(titles, "--kubelet", kubelet, "--kubelet-config", config);
    });

    for (const suite of suites) {
      const [fault, message] = FAILURES[suite];
      it(`fails ${suite} when it ${fault}`, () => expectFailure(report, SABOTAGED[suite], message));
    }
  });
});
