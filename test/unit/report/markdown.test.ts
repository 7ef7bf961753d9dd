import { expect } from "chai";
import fc from "fast-check";
import MarkdownIt from "markdown-it";
import type { Run } from "../../../lib/model/results.js";
import { renderMarkdown } from "../../../lib/report/markdown.js";
import { resultsOf } from "../../../lib/report/store/stored.js";
import { viewOf } from "../../../lib/report/view/view.js";
import { NASTY, result, richFailure, run } from "./samples.js";

describe("summary.md", () => {
  const markdownOf = (only: Run): string => renderMarkdown(viewOf(resultsOf([only])));

  it("leads with the verdict, and explains each failure", () => {
    const markdown = markdownOf(run([result("a"), richFailure()]));
    expect(markdown).to.match(/# ❌ nodeproof: Failed.*1 failed, 1 passed.*evicts the hog.*expected: Failed.*rerun: /s);
  });

  it("has the same structure whatever text titles, messages and notices hold", () => {
    const tagsWith = (text: string): string[] | null => {
      const problem = { message: text, actual: text };
      const cases = [result("a", "failed", { title: text, problem, rerun: text }), result("b", "skipped", { problem })];
      const markdown = markdownOf(run(cases, { notices: [{ level: "info", text }] }));
      return new MarkdownIt({ html: true }).render(markdown).match(/<[^>]*>/g);
    };
    const syntax = fc.constantFrom(..."\n\\`*_[]()<>&|~#!-+=:1. a", "```", "    ", "<b>", "http://x.invalid");
    const plain = tagsWith("plain");
    fc.assert(
      fc.property(fc.string({ unit: syntax }), (text) => void expect(tagsWith(`${text}x`)).to.eql(plain)),
      { seed: 1, numRuns: 300, examples: [[NASTY]] },
    );
  });

  it("tells one failed set-up once, however many specs it kept from running", () => {
    const problem = { message: "the node did not boot" };
    const markdown = markdownOf(
      run(Array.from({ length: 40 }, (_, index) => result(`${index}`, "error", { problem }))),
    );
    expect(markdown.match(/did not boot/g)).to.have.length(1);
    expect(markdown).to.include("and 39 more with the same cause");
  });

  it("stays below GitHub's limit of 1 MiB", () => {
    const cases = Array.from({ length: 2000 }, (_, index) =>
      result(`${index}${"€".repeat(2000)}`, index % 2 ? "failed" : "skipped"),
    );
    const markdown = markdownOf(run(cases));
    expect(Buffer.byteLength(markdown)).to.be.below(2 ** 20);
    expect(markdown).to.include("And 970 more");
  });
});
