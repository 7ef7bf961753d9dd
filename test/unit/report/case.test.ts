import { expect } from "chai";
import { renderHtml } from "../../../lib/report/html/page.js";
import { resultsOf } from "../../../lib/report/store/stored.js";
import { viewOf } from "../../../lib/report/view/view.js";
import { result, run } from "./samples.js";

describe("a case in index.html", () => {
  it("shows its load, and the attempts that a starved node spoilt", () => {
    const load = { longestStallSeconds: 0.2, lag: 0.05, runQueue: 1, isStarved: false };
    const starvedAttempts = [{ problem: { message: "too late" }, load: { ...load, lag: 0.9, isStarved: true } }];
    const page = renderHtml(viewOf(resultsOf([run([result("a", "passed", { load, starvedAttempts })])])));
    expect(page).to.match(/was not starved: .* 5% .*too late.*was starved: .* 90% /s);
  });
});
