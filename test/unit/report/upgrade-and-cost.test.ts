import { expect } from "chai";
import { compareSides } from "../../../lib/commands/qualify/compare.js";
import type { Measure } from "../../../lib/model/cost.js";
import type { MarkedFate } from "../../../lib/model/marked-pods.js";
import type { Results } from "../../../lib/model/results.js";
import type { Takeover } from "../../../lib/model/sides.js";
import { parseResults, resultsOf } from "../../../lib/report/store/stored.js";
import { printable } from "../../../lib/report/view/text.js";
import { LAPTOP, PHONE, usePage } from "./page.js";
import { NASTY, rejected, result, run } from "./samples.js";

const STACK = "k8s.io/kubernetes/pkg/kubelet/util/manager.(*objectCacheItem).startReflectorWithAVeryLongName";

function onBoth(measure: Omit<Measure, "values">, baseline: number[], candidate: number[], part?: string): Measure[] {
  return [
    { ...measure, side: "baseline", values: baseline },
    { ...measure, side: "candidate", values: candidate, parts: part ? [{ name: part, values: [100] }] : [] },
  ];
}

const MEASURES = [
  ...onBoth({ name: "goroutines", unit: "count" }, [200, 200, 200], [300, 300, 300], STACK),
  ...onBoth({ name: "live heap", unit: "bytes" }, [2 ** 25, 2 ** 25, 2 ** 25], [2 ** 24, 2 ** 24, 2 ** 24]),
  ...onBoth({ name: "start", unit: "seconds", dependsOnLoad: true }, [0.5, 0.5, 0.5], [0.4, 0.5, 0.625]),
  ...onBoth({ name: "events", unit: "count" }, [0, 0, 0], [0, 0, 0]),
];
const RESTARTS = ["main", "proxy"].map((container) => ({
  pod: "web",
  container,
  cause: `Container ${container} changed`,
}));
const TAKEOVERS: Takeover[] = [
  { by: "candidate", running: 20, restarts: RESTARTS },
  { by: "baseline", running: 20, restarts: [] },
];

function leakSpec(values: number[], name = "mounts", part = STACK) {
  return result("leaks nothing", "passed", {
    measures: [{ name, unit: "count", values, parts: [{ name: part, values }] }],
  });
}

function qualification({ measures = MEASURES, takeovers = TAKEOVERS, accepted = [] as string[] } = {}): Results {
  const [before, after] = [run([leakSpec([30, 30, 30])]), run([leakSpec([30, 31, 31])])];
  const sides = { baseline: { label: "1.33.4", version: "1.33.4" }, candidate: { label: "1.34.3", version: "1.34.3" } };
  const both = run([result("keeps pods", "passed", { takeovers }), result("is measured", "passed", { measures })], {
    targets: [{ id: "1.34.3", version: "1.34.3", sides: { ...sides, differIn: ["kubelet"] } }],
  });
  const acceptances = accepted.map((change) => ({ change, reason: "It is worth it." }));
  return resultsOf([before, after, both], {
    qualification: compareSides(
      { label: "1.33.4", runs: [before], gaps: [] },
      { label: "1.34.3", runs: [after], gaps: [] },
      { acceptances, strict: false, both: { runs: [both] } },
    ),
  });
}

describe("a qualification's cost", () => {
  it("rejects the candidate for a rise, unless that is accepted", () => {
    expect(qualification().qualification!.verdict).to.equal("rejected");
    expect(qualification({ accepted: ["cost gorout*"] }).qualification!.verdict).to.equal("qualified");
  });

  it("is stored whole", () => {
    const text = JSON.stringify(qualification());

    expect(parseResults(text, "results.json")).to.eql(JSON.parse(text));
  });
});

describe("the upgrade and the cost in index.html", () => {
  const { open, texts } = usePage();

  it("shows which containers restart in each direction and why, and leads to the specs", async () => {
    const page = await open(qualification());

    expect(await texts(".takeover h3")).to.eql([
      "The upgrade restarts 2 of 20 containers",
      "The rollback restarts none of 20 containers",
    ]);
    expect(await texts(".takeover p:first-of-type, .takeover code")).to.eql([
      'For these 2 the kubelet says "Container main changed":',
      "web/main",
      "web/proxy",
    ]);
    expect(await texts("#upgrade li")).to.eql(["✓ passed Suite keeps pods"]);
    await page.locator("#upgrade").getByRole("link", { name: "Suite keeps pods" }).click();
    await page.getByRole("dialog").getByRole("heading", { name: "Suite keeps pods" }).waitFor();
  });

  it("says so when the upgrade was not tested and the cost not compared", async () => {
    await open(qualification({ measures: [], takeovers: [] }));

    expect((await texts("#upgrade .notice"))[0]).to.match(/^The upgrade was not tested: /);
    expect(await texts(".takeover, .costs, #cost > p")).to.eql(["The cost of the two sides was not compared."]);
  });

  it("has neither section for a qualification that was stored without them", async () => {
    await open(rejected());

    expect(await texts("#upgrade, #cost")).to.eql([]);
  });

  it("lists the marked pods of an existing cluster, the troubled ones first", async () => {
    const before = { uid: "u", bootId: "b", kubelet: "1.34.0", runtime: "containerd 2.1.9" };
    const marked = (["kept", "evicted"] as const).map(
      (fate) =>
        ({ name: `pod-${fate}`, node: "worker", fate, before, after: { ...before, kubelet: "1.34.3" } }) as MarkedFate,
    );
    const results = rejected();
    results.qualification!.upgrade = { runs: [], marked };
    await open(results);

    expect(await texts("#upgrade tbody td:nth-child(3)")).to.eql(["got evicted", "ran on untouched"]);
  });

  it("gives each measure's means and ratio, and draws its spread against what is tolerated", async () => {
    const page = await open(qualification());
    const edges = async (row: number, kind: string) => {
      const box = (await page.locator(`.costs tbody tr:nth-child(${row}) .${kind}`).boundingBox())!;
      return { left: box.x, right: box.x + box.width };
    };

    expect(await texts(".costs tbody th")).to.eql([
      `goroutines rose ${STACK} +100`,
      "live heap fell",
      "start",
      "events",
    ]);
    expect(await texts(".costs td[data-label]")).to.eql([
      ...["200", "300", "1.50× 1.50 to 1.50", "32 MiB", "16 MiB", "0.50× 0.50 to 0.50"],
      ...["500 ms", "508 ms", "1.00× 0.28 to 3.59", "0", "0", "–"],
    ]);
    expect((await edges(1, "spread")).left).to.be.above((await edges(1, "tolerated")).right);
    expect((await edges(2, "spread")).right).to.be.below((await edges(2, "tolerated")).left);
    expect((await edges(3, "spread")).left).to.be.below((await edges(3, "tolerated")).left);
  });

  it("plots the rounds of both sides together, and those of one result with their parts", async () => {
    const page = await open(qualification());
    const name = "mounts, round by round: 1.34.3 (baseline): 30 to 30, 1.34.3 (candidate): 30 to 31";

    expect(await page.getByRole("img", { name }).locator("polyline").count()).to.equal(2);
    await page.locator("#cost").getByRole("link", { name: "Suite leaks nothing" }).click();
    await page.getByRole("dialog").getByText(`${STACK} 30 to 31`).waitFor();
  });

  it("plots the rounds of a plain run", async () => {
    await open(resultsOf([run([leakSpec([0]), result("other")])]));

    expect(await texts("#cost figcaption, #cost figure small, #cost > p")).to.eql(["mounts", "0 to 0"]);
  });

  it("keeps names and causes as text", async () => {
    const measures = onBoth({ name: NASTY, unit: "count" }, [1, 1, 1], [9, 9, 9], NASTY);
    const restarts = [{ pod: NASTY, container: NASTY, cause: NASTY }];
    const page = await open(qualification({ measures, takeovers: [{ by: "candidate", running: 1, restarts }] }));

    expect((await texts(".costs tbody th"))[0]).to.include(printable(NASTY));
    expect(await page.locator("img").count()).to.equal(0);
  });

  for (const size of [LAPTOP, PHONE]) {
    it(`needs no sideways scrolling at ${size.width} px`, async () => {
      const page = await open(qualification(), { size });
      const rights = await page
        .locator(":is(#upgrade, #cost) *")
        .evaluateAll((all) => all.map((element) => element.getBoundingClientRect().right));

      expect(Math.max(...rights)).to.be.at.most(size.width);
      expect((await page.locator(".interval").first().boundingBox())!.width).to.be.above(300);
    });
  }
});
