import { expect } from "chai";
import { alteredKubelet } from "../support/altered-kubelet.js";
import { runCli } from "../support/cli.js";
import { emptyFunctions } from "../support/go-functions.js";
import { readReport } from "../support/report.js";
import { useEngine } from "../support/sandbox.js";
import { grepFor } from "../support/slice.js";
import { temporaryFolder } from "../support/temporary.js";

const SPEC = "Cost the kubelet leaks nothing over rounds of pods that come and go";

describe("a kubelet that leaks", () => {
  const host = useEngine();

  it("fails Cost, which names the goroutines of its watches and the series of its probes", async () => {
    const kubelet = await alteredKubelet(host.engine, "1.34.3", {});
    emptyFunctions(kubelet, [
      "k8s.io/kubernetes/pkg/kubelet/util/manager.(*cacheBasedManager).UnregisterPod",
      "github.com/prometheus/client_golang/prometheus.(*MetricVec).Delete",
    ]);
    const folder = temporaryFolder();
    const options = ["--kubelet", kubelet, "--image-source", "packages", "--report-dir", folder];
    const { exitCode, output } = await runCli(["run", ...grepFor([SPEC]), ...options]);
    const { checks = [], message } = readReport(folder).caseOf(SPEC).problem ?? {};

    expect(exitCode, output).to.equal(1);
    expect(checks.map(({ name }) => name)).to.include.members([
      "goroutines of k8s.io/kubernetes/pkg/kubelet/util/manager.(*objectCacheItem).startReflector left by each round",
      "metric series of /metrics/probes prober_probe_total left by each round",
    ]);
    expect(message).to.include("cache.(*Reflector)");
  });
});
