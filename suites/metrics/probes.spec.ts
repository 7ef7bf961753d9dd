import { check, checkEach, expect, pods, requiring, useNode } from "nodeproof";
import { OWN_CONTAINERS } from "../support/assumptions.js";
import { labelsOf, PROBES, untilScraped } from "../support/scrapes.js";
import { SMOKE } from "../support/labels.js";
import { measuredPod } from "./endpoints.js";

describe("Metrics", () => {
  const node = useNode({ ...OWN_CONTAINERS, access: "pods" });

  requiring(SMOKE).it("prober_probe_total names the real pod and container", async () => {
    const pod = await node.run(measuredPod());
    const { labels } = await untilScraped(node, PROBES, "has the pod", (scrape) =>
      scrape.sample("prober_probe_total", { pod_uid: pod.uid, result: "successful" }),
    );

    checkEach(Object.entries(labelsOf(pod)), ([label, value]) =>
      check(`the label ${label}`, labels[label], (it) => it.to.equal(value)),
    );
  });

  it("prober_probe_total counts each run of a probe under its type and result", async () => {
    // It fails twice, passes three times, and then hangs, which holds the counts still.
    const script = "echo >>/tmp/runs; n=$(wc -l </tmp/runs); [ $n -le 5 ] || sleep 600; [ $n -gt 2 ]";
    const readinessProbe = { exec: { command: ["sh", "-c", script] }, periodSeconds: 1, timeoutSeconds: 600 };
    const pod = await node.run(pods.idle({ container: { readinessProbe } }));

    await untilScraped(node, PROBES, "has the five results", (scrape) => {
      const series = scrape.samples("prober_probe_total", { pod_uid: pod.uid }).filter(({ value }) => value > 0);
      const counts = series.map(({ labels: { probe_type, result }, value }) => `${probe_type} ${result} ${value}`);
      expect(counts.sort().join(", ")).to.equal("Readiness failed 2, Readiness successful 3");
    });
  });
});
