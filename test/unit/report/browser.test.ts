import { mkdirSync, writeFileSync } from "node:fs";
import { expect } from "chai";
import { resultsOf } from "../../../lib/report/store/stored.js";
import { printable } from "../../../lib/report/view/text.js";
import { PHONE, usePage } from "./page.js";
import { BUG, fleet, NASTY, nightly, rejected, result, richFailure, run, target, week } from "./samples.js";

describe("index.html in Chromium", () => {
  const { path, open, texts, shownRows, press, isOnScreen } = usePage();
  const ordinary = resultsOf([
    run([
      richFailure(),
      result("evicts the hog", "passed", { target: "1.21.2" }),
      result("counts pods"),
      result("pins", "skipped", { suite: "CPU", title: "CPU pins", problem: { message: "needs four cores" } }),
    ]),
  ]);
  const many = Array.from({ length: 90 }, (_, index) => result(`n${index}`, "passed", { suite: `S${index % 3}` }));

  it("opens offline with the verdict, then the failure, its waits, plots and evidence", async () => {
    mkdirSync(path("artifacts/hog #1"), { recursive: true });
    writeFileSync(path("artifacts/hog #1/kubelet.txt"), "the journal");
    const page = await open(resultsOf([run([richFailure({ artifacts: ["artifacts/hog #1/kubelet.txt"] })])]));
    expect(await texts("h1, h2")).to.eql(["Failed", "Failures", "Specs", "Timeline", "Runs"]);
    expect(await texts(".sides pre")).to.eql(["Failed", "Running"]);
    expect(await page.getByText("phase Running").isVisible()).to.equal(true);
    expect(await page.getByRole("img", { name: "threshold 700 MiB, MemoryPressure at 21 s" }).count()).to.equal(1);
    expect(await texts(".cpus [class^=held]")).to.eql(["0", "1", "1", "0"]);
    await page.getByRole("link", { name: "kubelet.txt" }).click();
    await page.waitForURL(/kubelet\.txt$/);
    expect(await texts("body")).to.eql(["the journal"]);
  });

  it("quotes a failure's clues as text, and names the kubelet that ran", async () => {
    const clues = [{ source: NASTY, text: `one\n${NASTY}` }];
    const page = await open(resultsOf([run([richFailure({ clues })], { targets: [target()] })]));
    expect(await texts(".clue > *")).to.eql([printable(NASTY), printable(`one\n${NASTY}`)]);
    expect(await page.getByText("Kubelet 1.34.3: containerd 2.1.9, runc 1.3.6").isVisible()).to.equal(true);
    expect(await page.locator("img").count()).to.equal(0);
  });

  it("filters by words, outcome, suite and difference", async () => {
    const page = await open(ordinary);
    await page.getByRole("searchbox").fill("SUITE pods");
    expect(await shownRows()).to.eql(["counts pods"]);
    await page.getByRole("searchbox").clear();
    for (const [label, row] of [
      ["skipped", "pins"],
      ["differs", "evicts the hog"],
    ]) {
      await page.getByRole("checkbox", { name: label }).check();
      expect(await shownRows()).to.eql([row]);
      await page.getByRole("checkbox", { name: label }).uncheck();
    }
    await page.getByRole("combobox", { name: "Suite" }).selectOption("CPU");
    expect(await shownRows()).to.eql(["pins"]);
  });

  it("shows labels as text, and finds a spec by them", async () => {
    const page = await open(resultsOf([run([result("a", "passed", { labels: ["Slow", NASTY] }), result("b")])]));
    await page.getByRole("searchbox").fill("slow");
    expect(await texts("#matrix th[scope=row]:visible")).to.eql([`a Slow ${printable(NASTY)}`]);
  });

  it("gives a skip's reason in its row and finds it, and filters by an exact label", async () => {
    const labelled = [result("a", "passed", { labels: ["Slow"] }), result("b", "passed", { labels: ["SlowDisk"] })];
    const page = await open(resultsOf([run([...ordinary.runs[0]!.cases, ...labelled])]));
    await page.getByRole("searchbox").fill("four cores");
    expect([await shownRows(), await texts(".reason:visible")]).to.eql([["pins"], ["needs four cores"]]);
    await page.getByRole("button", { name: "Clear" }).click();
    await page.getByRole("combobox", { name: "Label" }).selectOption("Slow");
    expect(await shownRows()).to.eql(["a"]);
  });

  it("folds a long table into a line for each suite, and unfolds by hand or by a filter", async () => {
    const page = await open(resultsOf([run([...many, result("bad", "failed", { suite: "S1" })])]));
    expect(await texts("#matrix tbody tr:visible")).to.eql([
      "S0 30 specs 30 passed",
      "S1 31 specs 1 failed30 passed",
      "S2 30 specs 30 passed",
    ]);
    await page.getByRole("button", { name: "S2" }).click();
    await page.reload();
    expect(await shownRows()).to.have.length(30);
    await page.getByRole("button", { name: "Unfold all" }).click();
    expect(await shownRows()).to.have.length(91);
    await page.getByRole("link", { name: "S1: 1 failed" }).click();
    expect(await shownRows()).to.eql(["Suite bad"]);
  });

  it("has the first failure on the first screen, however many notes there are", async () => {
    const notices = many.map(({ id }, index) => ({ level: index % 2 ? "info" : "warning", text: id }) as const);
    await open(resultsOf([run([...many, richFailure()], { notices })]));
    expect(await isOnScreen("#failures .sides")).to.equal(true);
    expect(await texts(".notice")).to.have.length(90);
  });

  it("keeps a filter and an open result in the address, through a reload and Back", async () => {
    mkdirSync(path("artifacts"));
    writeFileSync(path("artifacts/kubelet.txt"), "the journal");
    const page = await open(resultsOf([run([...many, richFailure({ artifacts: ["artifacts/kubelet.txt"] })])]));
    const seen = async () => [
      await page.getByRole("searchbox").inputValue(),
      await shownRows(),
      await texts("dialog[open] h3"),
    ];
    const [filtered, opened] = [
      ["hog", ["evicts the hog"], []],
      ["hog", ["evicts the hog"], ["Suite evicts the hog"]],
    ];
    await page.getByRole("searchbox").fill("hog");
    await page.locator("#matrix .claim:visible").click();
    await page.reload();
    expect(await seen()).to.eql(opened);
    await page.locator("dialog").getByRole("link", { name: "kubelet.txt" }).click();
    await page.waitForURL(/kubelet\.txt$/);
    await page.goBack();
    expect(await seen()).to.eql(opened);
    await page.goBack();
    expect(await seen()).to.eql(filtered);
    await page.getByRole("link", { name: "Failures" }).click();
    expect(await seen()).to.eql(filtered);
  });

  it("opens a failure's address in a later report that holds its run, and says what it lacks", async () => {
    const { runs } = week();
    let page = await open(resultsOf([runs[2]!]));
    const hash = (await page.locator("#failures h3 a").getAttribute("href"))!;
    await page.goto("about:blank");
    page = await open(resultsOf(runs), { hash });
    expect(await texts("dialog[open] .card header > *")).to.eql([
      "✕ failed",
      "Suite wavers",
      "1.34.3, 2026-11-03, flaky 14% · 1.5 s",
    ]);
    await page.evaluate('location.hash = "spec=gone&label=Gone"');
    await page.getByText("This report has no such spec.").waitFor();
    expect(await shownRows()).to.eql([]);
  });

  it("can be used by keyboard alone", async () => {
    await open(ordinary);
    // From the search, past two lists, three outcomes, the difference and the fold, to the first suite.
    await press("/", ...Array<string>(8).fill("Tab"), "ArrowDown", "ArrowRight", "Enter");
    expect(await texts("dialog[open] h3")).to.eql(["CPU pins"]);
    await press("Escape", "End", "Enter");
    expect(await texts("dialog[open] h3")).to.eql(["Suite counts pods"]);
    await press("Escape", "Home", "Enter");
    expect(await shownRows()).to.eql(["evicts the hog", "counts pods"]);
  });

  it("moves by arrow keys among the squares of nights", async () => {
    const page = await open(week());
    await page.locator("#matrix .strip a").nth(2).focus();
    await press("End", "Home", "ArrowDown", "ArrowRight", "ArrowRight", "ArrowDown", "Enter");
    expect(await texts("dialog[open] .card header > :not(.badge)")).to.eql([
      "Suite breaks",
      "1.34.3, 2026-11-02, failing since 2026-11-04 · 1.5 s",
    ]);
    await press("Tab", "End", "Enter");
    expect((await texts("dialog[open] .card header small"))[0]).to.include("1.34.3, 2026-11-07");
    await press("Escape");
    await page.locator("#nights a").first().focus();
    await press("ArrowDown", "End", "Enter");
    expect(await texts("dialog[open] h3")).to.eql(["Suite wavers"]);
  });

  it("counts each spec of many nights once, and filters by how it stands", async () => {
    const page = await open(week());
    expect(await texts(".words p, .verdict li")).to.eql([
      "2 specs are failing and 1 is flaky.",
      ...["2 failed", "1 flaky", "1 known bug", "1 passed"],
    ]);
    expect(await texts("#known tbody a[href^='#']")).to.eql(["Suite is known", "Invariants breach"]);
    await page.getByRole("checkbox", { name: "flaky" }).check();
    expect(await shownRows()).to.eql(["wavers"]);
    await page.getByRole("button", { name: "Clear" }).click();
    const standing = page.getByRole("combobox", { name: "Standing" });
    await standing.selectOption("failing");
    expect(await shownRows()).to.eql(["breaks", "breaks later"]);
    await standing.selectOption({ label: "failing since 2026-11-06" });
    expect(await shownRows()).to.eql(["breaks later"]);
  });

  it("opens any night of a long history, with or without its details", async () => {
    const nights = nightly(40, (night) => [result("a", "passed", { seconds: night })]);
    const page = await open(
      resultsOf(nights.map((each, night) => (night < 9 ? { ...each, abridgedFrom: NASTY } : each))),
    );
    expect(await page.locator("#matrix .strip a").count()).to.equal(14);
    await page.locator("#matrix .claim").click();
    await page.locator("#history a").nth(3).click();
    expect(await texts("dialog .card :is(small, p)")).to.eql([
      "1.34.3, 2026-11-04, 3 s",
      `The report in ${printable(NASTY)} has its details.`,
    ]);
  });

  it("counts the sides of a qualification apart, names their runs, and says at once how they differ", async () => {
    await open(rejected());
    expect(await texts(".tally :is(h4, li)")).to.eql([
      ...["baseline old", "1 known bug", "2 passed"],
      ...["candidate new", "1 failed", "1 known bug", "1 passed"],
    ]);
    expect(await isOnScreen(".differences")).to.equal(true);
    expect((await texts("#runs td:first-child")).map((name) => name.split(" ")[0])).to.eql([
      "baseline",
      "candidate",
      "candidate",
    ]);
    expect([await texts("#failures h3"), await texts("#known td:nth-child(3)")]).to.eql([
      ["Suite breaks"],
      ["1.34.3 (baseline), 1.34.3 (candidate)"],
    ]);
    expect(await texts("#changes a[href^=https]")).to.eql([BUG.link]);
  });

  it("links a bug in a warning, and quotes a finding, which has no address on the web", async () => {
    const link = "docs/findings.md#a-mirror-pod-gets-the-status-of-its-successor";
    const notices = [{ level: "warning" as const, text: `the known bug ${BUG.link} is stale` }];
    const page = await open(resultsOf([run([result("a", "known-bug", { knownBug: { ...BUG, link } })], { notices })]));
    expect(await texts("#warnings a")).to.eql([BUG.link]);
    await page.locator("#matrix .claim").click();
    await page.locator("dialog").getByRole("link", { name: link }).click();
    expect(await texts("dialog[open], #known [open] summary")).to.eql([
      "A mirror pod gets the status of its successor",
    ]);
  });

  it("shows a fleet by kind, and leads from a node to what failed on it", async () => {
    const page = await open(fleet());
    const kinds = ["1.34.3, amd64 (40 nodes)", "1.34.3, arm64 (10 nodes)"];
    expect(await texts(".words p, #nodes h2")).to.eql(["1 check failed, on 11 of 50 nodes.", "50 nodes of 2 types"]);
    expect([await texts("#nodes h3"), await texts("#matrix thead th + th")]).to.eql([kinds, kinds]);
    expect(await texts("#failures :is(h3, .same summary)")).to.eql(["Suite breaks", "10 more failures of this spec"]);
    await page.locator("#nodes").getByRole("link", { name: "node-7" }).click();
    expect(await shownRows()).to.eql(["breaks"]);
    expect(await texts("#matrix a.pill:visible")).to.eql(["✕ failed on 1", "✓ passed on 39", "✕ failed on 10"]);
    await page.locator("#matrix a.pill:visible").first().click();
    expect((await texts("dialog .card header small"))[0]).to.include("node-7");
    expect(await page.locator("#history a").count()).to.equal(50);
  });

  it("fits a phone: both sides of a regression show, a title opens, and Close stays in sight", async () => {
    let page = await open(rejected(), { size: PHONE, hash: "#specs&q=breaks" });
    expect([await isOnScreen("#matrix a.passed:visible"), await isOnScreen("#matrix a.failed:visible")]).to.eql([
      true,
      true,
    ]);
    for (const results of [week(), fleet(), resultsOf([run([richFailure()])])]) {
      await page.goto("about:blank");
      page = await open(results, { size: PHONE });
      expect(await page.evaluate("document.documentElement.scrollWidth")).to.equal(PHONE.width);
    }
    await page.locator("#matrix .claim").tap();
    await page.locator("dialog .stack").scrollIntoViewIfNeeded();
    expect([await isOnScreen("dialog h3"), await isOnScreen("#close")]).to.eql([false, true]);
    await page.getByRole("button", { name: "Close" }).tap();
    expect(await texts("dialog[open]")).to.eql([]);
  });

  it("follows the system's light or dark, and the button", async () => {
    const page = await open(ordinary);
    const isDark = async (): Promise<boolean> =>
      Number(/\d+/.exec(await page.evaluate<string>("getComputedStyle(document.body).backgroundColor"))) < 128;
    expect(await isDark()).to.equal(false);
    await page.emulateMedia({ colorScheme: "dark" });
    expect(await isDark()).to.equal(true);
    await page.getByRole("button", { name: "Light or dark" }).click();
    expect(await isDark()).to.equal(false);
  });

  it("keeps text from pods, logs and titles as text", async () => {
    const failure = richFailure({
      ...{ title: NASTY, suite: NASTY, lane: NASTY, target: NASTY, rerun: NASTY, notes: [`<!--<script>${NASTY}`] },
      problem: { message: NASTY, expected: NASTY, actual: NASTY, stack: NASTY },
      waits: [{ what: NASTY, seconds: 1, met: false, history: [{ afterSeconds: 0, saw: NASTY }] }],
      plots: [
        { kind: "signal", title: NASTY, unit: "count", threshold: 1, points: [], moments: [{ at: 0, label: NASTY }] },
      ],
      knownBug: { link: "javascript:alert(1)", summary: NASTY },
      artifacts: ["javascript:alert(1)", "//example.invalid/x", NASTY],
    });
    const only = run([failure], { notices: [{ level: "warning", text: NASTY }], args: [NASTY] });
    const side = { label: NASTY, runs: [only.id] };
    const findings = [{ kind: "loss" as const, name: NASTY, detail: NASTY }];
    const page = await open(
      resultsOf([only], { qualification: { verdict: "rejected", baseline: side, candidate: side, findings } }),
    );
    await page.locator("#matrix .claim").click();
    expect(await texts("dialog .message, #changes code")).to.eql([printable(NASTY), printable(NASTY)]);
    expect(await page.locator("img").count()).to.equal(0);
    expect(await page.evaluate("[...new Set([...document.links].map((link) => link.protocol))]")).to.eql(["file:"]);
    expect(await page.title()).to.equal("Rejected · nodeproof");
  });

  it("shows each spec's strip of nights, with the missing ones, and its duration's trend", async () => {
    const nights = [1, 2, 3, 6, 7].map((day) => {
      const cases = [result("slows", "passed", { seconds: day * 10 }), result("breaks", day > 3 ? "failed" : "passed")];
      return run(day === 2 ? cases.slice(0, 1) : cases, { startedAt: `2026-11-0${day}T02:00:00Z` });
    });
    const page = await open(resultsOf(nights));
    const strip = page.locator("#matrix tr", { hasText: "breaks" }).locator(".strip > *");
    expect(await Promise.all((await strip.all()).map((square) => square.getAttribute("title")))).to.eql([
      "2026-11-01, passed, 1.5 s",
      "2026-11-02, not run",
      "2026-11-03, passed, 1.5 s",
      "2026-11-04 to 2026-11-05, not run",
      "2026-11-06, failed, 1.5 s",
      "2026-11-07, failed, 1.5 s",
    ]);
    expect(await texts("#matrix .trend")).to.eql(["slower: 15 s → 1 min 5 s", "1.5 s"]);
    expect(await texts("#nights .standing")).to.eql(["failing since 2026-11-06"]);
    await strip.nth(4).click();
    expect((await texts("dialog[open] .card header small"))[0]).to.include("1.34.3, 2026-11-06");
  });

  it("finds one result among 5,000", async () => {
    const page = await open(
      resultsOf([
        run(
          Array.from({ length: 5000 }, (_, index) =>
            result(`n${index % 500}.`, "passed", { target: `1.${Math.floor(index / 500)}.0` }),
          ),
        ),
      ]),
    );
    await page.locator("[name=q]").fill("n437.");
    await page.locator("#matrix tr:not([hidden]) a").last().click();
    expect(await texts("dialog[open] h3, output")).to.eql(["1 of 500 specs", "Suite n437."]);
  });
});
