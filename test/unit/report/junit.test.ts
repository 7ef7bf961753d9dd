import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import fc from "fast-check";
import { validateXML } from "xmllint-wasm";
import { packageRoot } from "../../../lib/base/paths.js";
import type { Results } from "../../../lib/model/results.js";
import { junitFiles } from "../../../lib/report/junit.js";
import { resultsOf } from "../../../lib/report/store/stored.js";
import { NASTY, result, richFailure, run } from "./samples.js";

const SCHEMA = join(packageRoot, "../shared/formats/junit-10.xsd");

describe("JUnit", () => {
  const problem = { message: "first try" };
  const cases = [
    result("passes", "passed", { labels: ["NodeConformance", "Slow"] }),
    richFailure(),
    result("errs", "error", { earlierAttempts: [{ outcome: "error", problem }] }),
    result("is skipped", "skipped"),
    result("flakes", "flaky", { earlierAttempts: [{ outcome: "failed", problem }] }),
    result("is known", "known-bug", { knownBug: { link: "https://example.invalid/1", summary: "s" } }),
  ];
  const xmlOf = (results: Results): string => [...[...junitFiles(results)][0]![1]].join("");
  const elementsOf = (xml: string): string[] =>
    xml
      .split("<testcase ")
      .slice(1)
      .map((text) => /<(failure|error|skipped|flakyFailure)\b/.exec(text)?.[1] ?? "");

  it("gives each outcome its element, with true counts", () => {
    const xml = xmlOf(resultsOf([run(cases)]));
    expect(elementsOf(xml)).to.eql(["", "failure", "error", "skipped", "flakyFailure", "skipped"]);
    expect(xml).to.include('name="Kubernetes 1.34.3" tests="6" failures="1" errors="1" time="49.500" skipped="2"');
    expect(xml).to.include('message="is skipped went wrong">is skipped went wrong</skipped>');
    expect(xml)
      .to.match(/<skipped [^>]*example\.invalid\/1/)
      .and.include("evidence: artifacts/hog #1/kubelet.log");
  });

  it("fails flaky specs and known bugs under --strict", () => {
    const xml = xmlOf(resultsOf([run(cases, { strict: true })]));
    expect(elementsOf(xml)).to.eql(["", "failure", "error", "skipped", "failure", "failure"]);
  });

  it("has unique names, a suite for each version, and no dotted version in a classname", () => {
    const xml = xmlOf(
      resultsOf([run([result("a"), result("a", "passed", { id: "b" }), result("a", "passed", { target: "1.21.2" })])]),
    );
    expect(new Set(xml.match(/<testcase name="[^"]*"/g)).size).to.equal(3);
    expect(xml.match(/<testsuite /g)).to.have.lengthOf(2);
    expect(xml).to.not.match(/classname="[^"]*\d\.\d/);
  });

  it("gives a spec's labels without changing its name", () => {
    expect(xmlOf(resultsOf([run(cases)]))).to.match(
      /name="Suite passes \[1\.34\.3\]" [^>]*group="NodeConformance,Slow">\s*<system-out>labels: NodeConformance, Slow</,
    );
  });

  it("keeps what looks like an entity as text", () => {
    expect(xmlOf(resultsOf([run([result("&lt; &x; <", "failed")])]))).to.include("Suite &amp;lt; &amp;x; &lt;");
  });

  it("is well-formed whatever the text, and valid against the schema where that is present", async () => {
    const anyText = fc.string({
      unit: fc
        .integer({ min: 0, max: 0xffff })
        .chain((code) => fc.constantFrom(String.fromCharCode(code), String.fromCharCode(code % 128))),
    });
    const texts = [
      NASTY,
      "😀".repeat(20_000),
      `a${"😀".repeat(20_000)}`,
      ...fc.sample(anyText, { seed: 1, numRuns: 200 }),
    ];
    const odd = texts.map((text) =>
      result(text, "failed", { suite: text, labels: [text], notes: [text], problem: { message: text, actual: text } }),
    );
    const side = { label: NASTY, runs: [] };
    const findings = [{ kind: "loss" as const, name: NASTY, detail: NASTY }];
    const xml = [
      resultsOf([run([...cases, ...odd]), run(cases, { strict: true, interruptedBy: "SIGINT" }), run([])], {
        merge: { gaps: ["gap"] },
      }),
      resultsOf([], { qualification: { verdict: "rejected", baseline: side, candidate: side, findings } }),
    ]
      .flatMap((results) => [...junitFiles(results)])
      .map(([, pieces], index) => ({ fileName: `${index}.xml`, contents: [...pieces].join("") }));
    const check = existsSync(SCHEMA) ? { schema: readFileSync(SCHEMA, "utf8") } : { normalization: "format" as const };
    const { valid, errors } = await validateXML({ xml, ...check });
    expect(errors).to.eql([]);
    expect([valid, xml.length]).to.eql([true, 5]);
  });
});
