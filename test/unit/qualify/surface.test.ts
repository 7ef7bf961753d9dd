import { expect } from "chai";
import { Scrape } from "../../../lib/kubelet/scrape.js";
import { familyShapes, fieldTypes, flatten } from "../../../lib/surface/shapes.js";
import { stableSurface } from "../../../lib/surface/stable.js";

describe("a surface", () => {
  const shapesOf = (...lines: string[]) =>
    familyShapes(new Scrape("/metrics", `${lines.join("\n")}\n`).families.values());

  it("has each family's type and label names, and no values", () => {
    expect(
      shapesOf(
        "# TYPE a histogram",
        'a_bucket{le="+Inf",verb="GET"} 1',
        'a_sum{verb="GET"} 1',
        'a_count{verb="GET"} 1',
      ),
    ).to.eql({ a: { type: "histogram", labels: ["verb"], deprecated: false } });
  });

  for (const [help, deprecated] of [
    ["[ALPHA] (Deprecated since 1.29.0) Pods.", true],
    ["(Deprecated) Latency.", true],
    ["[ALPHA] Number of deprecated APIs.", false],
  ] as const) {
    it(`takes "${help}" for ${deprecated ? "a" : "no"} deprecation`, () => {
      expect(shapesOf(`# HELP a ${help}`, "# TYPE a gauge", "a 1").a?.deprecated).to.equal(deprecated);
    });
  }

  it("has the fields of all items of a list, and each setting by its path", () => {
    expect(fieldTypes({ pods: [{ a: 1 }, { b: "", c: null }] })).to.eql({
      pods: "array",
      "pods[]": "object",
      "pods[].a": "number",
      "pods[].b": "string",
    });
    expect(flatten({ logging: { format: "text" }, clusterDNS: ["a"] })).to.eql({
      "logging.format": "text",
      clusterDNS: ["a"],
    });
  });

  it("leaves out what follows the compiler, chance or the node's name", () => {
    const families = shapesOf("go_threads 1", "kubelet_runtime_operations_errors_total 1", "kubelet_running_pods 1");
    const { metrics, config } = stableSurface({
      metrics: { "/metrics": families },
      summary: {},
      config: { providerID: "kind://worker", maxPods: 110 },
    });
    expect(metrics["/metrics"]).to.have.all.keys("kubelet_running_pods");
    expect(config).to.eql({ maxPods: 110 });
  });
});
