import { mkdirSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { expect } from "chai";
import type { Browser, Page } from "playwright-core";
import type { Results } from "../../../lib/model/results.js";
import { renderHtml } from "../../../lib/report/html/page.js";
import { resultsOf } from "../../../lib/report/store/stored.js";
import { printable } from "../../../lib/report/view/text.js";
import { viewOf } from "../../../lib/report/view/view.js";
import { launchChromium } from "./chromium.js";
import { NASTY, result, richFailure, run, target, useScratch } from "./samples.js";

describe("index.html in Chromium", () => {
  const path = useScratch();
  const ordinary = resultsOf([
    run([
      richFailure(),
      result("evicts the hog", "passed", { target: "1.21.2" }),
      result("counts pods"),
      result("pins", "skipped", { suite: "CPU", title: "CPU pins" }),
    ]),
  ]);
  let browser: Browser;
  let page: Page;
  let complaints: string[];

  before(async () => {
    browser = await launchChromium();
    page = await browser.newPage({ offline: true });
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("console", (message) => complaints.push(message.text()));
    page.on("request", (request) => request.isNavigationRequest() || complaints.push(`loaded ${request.url()}`));
  });
  after(() => browser?.close());

  async function open(results: Results): Promise<void> {
    complaints = [];
    writeFileSync(path("index.html"), renderHtml(viewOf(results)));
    await page.goto(pathToFileURL(path("index.html")).href);
  }

  const texts = async (selector: string): Promise<string[]> =>
    (await page.locator(selector).allTextContents()).map((text) => text.trim());
  const shownRows = (): Promise<string[]> => texts("#matrix tr:not([hidden]) th[scope=row]");

  it("opens offline with the verdict, then the failure, its waits, plots and evidence", async () => {
    mkdirSync(path("artifacts/hog #1"), { recursive: true });
    writeFileSync(path("artifacts/hog #1/kubelet.txt"), "the journal");
    await open(resultsOf([run([richFailure({ artifacts: ["artifacts/hog #1/kubelet.txt"] })])]));
    expect(await texts("h1, h2")).to.eql(["Failed", "Failures", "Specs", "Timeline", "Runs"]);
    expect(await texts(".sides pre")).to.eql(["Failed", "Running"]);
    expect(await page.getByText("phase Running").isVisible()).to.equal(true);
    expect(await page.getByRole("img", { name: "threshold 700 MiB, MemoryPressure at 21 s" }).count()).to.equal(1);
    expect(await texts(".cpus [class^=held]")).to.eql(["0", "1", "1", "0"]);
    expect(complaints).to.eql([]);
    await page.getByRole("link", { name: "kubelet.txt" }).click();
    await page.waitForURL(/kubelet\.txt$/);
    expect(await texts("body")).to.eql(["the journal"]);
  });

  it("quotes a failure's clues as text, and names the kubelet that ran", async () => {
    const clues = [{ source: NASTY, text: `one\n${NASTY}` }];
    await open(resultsOf([run([richFailure({ clues })], { targets: [target()] })]));
    expect(await texts(".clue > *")).to.eql([printable(NASTY), printable(`one\n${NASTY}`)]);
    expect(await page.getByText("Kubelet 1.34.3: containerd 2.1.9, runc 1.3.6").isVisible()).to.equal(true);
    expect([await page.locator("img").count(), complaints]).to.eql([0, []]);
  });

  it("filters by words, outcome, suite and difference", async () => {
    await open(ordinary);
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
    await page.getByRole("combobox").selectOption("CPU");
    expect(await shownRows()).to.eql(["pins"]);
  });

  it("shows labels as text, and finds a spec by them", async () => {
    await open(resultsOf([run([result("a", "passed", { labels: ["Slow", NASTY] }), result("b")])]));
    await page.getByRole("searchbox").fill("slow");
    expect(await shownRows()).to.eql([`a Slow ${printable(NASTY)}`]);
  });

  it("can be used by keyboard alone", async () => {
    await open(ordinary);
    const press = async (...keys: string[]): Promise<void> => {
      for (const key of keys) await page.keyboard.press(key);
    };
    // From the search, past the suite, three outcomes and the difference, into the matrix.
    await press("/", ...Array<string>(6).fill("Tab"), "ArrowRight", "ArrowDown", "Enter");
    expect(await texts("dialog[open] h3")).to.eql(["Suite counts pods"]);
    await press("Escape", "End", "Enter");
    expect(await texts("dialog[open] h3")).to.eql(["CPU pins"]);
  });

  it("follows the system's light or dark, and the button", async () => {
    await open(ordinary);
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
    await open(
      resultsOf([only], { qualification: { verdict: "rejected", baseline: side, candidate: side, findings } }),
    );
    await page.locator("#matrix button").click();
    expect(await texts("dialog .message, #changes code")).to.eql([printable(NASTY), printable(NASTY)]);
    expect(await page.locator("img").count()).to.equal(0);
    expect(await page.evaluate("[...new Set([...document.links].map((link) => link.protocol))]")).to.eql(["file:"]);
    expect([await page.title(), ...complaints]).to.eql(["Rejected · nodeproof"]);
  });

  it("shows each spec's strip of nights, with the missing ones, and its duration's trend", async () => {
    const nights = [1, 2, 3, 6, 7].map((day) => {
      const cases = [result("slows", "passed", { seconds: day * 10 }), result("breaks", day > 3 ? "failed" : "passed")];
      return run(day === 2 ? cases.slice(0, 1) : cases, { startedAt: `2026-11-0${day}T02:00:00Z` });
    });
    await open(resultsOf(nights));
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
    expect((await texts("dialog[open] header small"))[0]).to.include("1.34.3, 2026-11-06");
    expect(complaints).to.eql([]);
  });

  it("finds one result among 5,000", async () => {
    await open(
      resultsOf([
        run(
          Array.from({ length: 5000 }, (_, index) =>
            result(`n${index % 500}.`, "passed", { target: `1.${Math.floor(index / 500)}.0` }),
          ),
        ),
      ]),
    );
    await page.locator("[name=words]").fill("n437.");
    await page.locator("#matrix tr:not([hidden]) button").last().click();
    expect(await texts("dialog[open] h3, output")).to.eql(["1 of 500 rows", "Suite n437."]);
  });
});
