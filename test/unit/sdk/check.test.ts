import assert from "node:assert";
import { expect } from "chai";
import { check, checkEach } from "../../../lib/sdk/checks/check.js";
import { present } from "../../../lib/sdk/checks/present.js";
import { describeProblem } from "../../../lib/sdk/declare/failures.js";

function problemOf(body: () => void) {
  try {
    body();
  } catch (error) {
    return describeProblem(error);
  }
}

describe("named checks", () => {
  const isEven = (value: number) => check(`the rest of ${value}`, value % 2, (it) => it.to.equal(0));

  it("record the name and the value of one that fails", () => {
    expect(problemOf(() => isEven(2))).to.equal(undefined);
    expect(problemOf(() => isEven(3))).to.deep.include({
      message: "the rest of 3: expected 1 to equal +0",
      checks: [{ name: "the rest of 3", observed: "1" }],
    });
  });

  it("write any value as text", () => {
    const observed = (value: unknown) =>
      problemOf(() => check("it", value, (it) => it.to.equal(1)))?.checks?.[0]?.observed;

    expect([undefined, null, false, "a b", [0, 1]].map(observed)).to.eql(["missing", "null", "false", "a b", "[0,1]"]);
  });

  it("are all reported when several fail together", () => {
    const { checks = [], message } = problemOf(() => checkEach([1, 2, 3], isEven)) ?? {};

    expect(checks.map(({ name }) => name)).to.eql(["the rest of 1", "the rest of 3"]);
    expect(message).to.match(/rest of 1.*; the rest of 3/);
  });

  it("hide no plain assertion that failed beside them, and are not hidden by one", () => {
    const problem = problemOf(() =>
      checkEach([1, 2], (value) => (value === 1 ? isEven(1) : expect(value).to.equal(0))),
    );

    expect(problem?.checks?.map(({ name }) => name)).to.eql(["the rest of 1", "expected it to equal +0"]);
  });
});

describe("a failure without a named check", () => {
  const checkOf = (body: () => void) => problemOf(body)?.checks?.[0];
  const CASES: [() => void, string, string, boolean?][] = [
    [() => expect("640", "the mode").to.equal("600"), "the mode: expected it to equal '600'", "640"],
    [() => expect(21).to.be.below(17), "expected it to be below 17", "21", true],
    [() => expect(1).to.be.above(1.234), "expected it to be above *", "1", true],
    [() => expect([1, 2]).to.have.lengthOf(3), "expected it to have a length of 3", "2"],
    [() => expect("meant to be").to.include("x"), "expected it to include 'x'", "meant to be"],
    [() => expect(undefined, "pod idle-x7k2p").to.exist, "pod idle-*: expected it to exist", "missing"],
    [() => expect({ a: 1 }).to.eql({ a: 2 }), "expected it to deeply equal { a: 2 }", '{"a":1}'],
    [() => assert.strictEqual("a", "b"), "assert strictEqual b", "a"],
    [() => expect.fail("no way"), "the failure", "no way"],
    [() => present(null, "the address"), "the address is there", "missing"],
  ];

  for (const [body, name, observed, measured] of CASES)
    it(`is recorded as "${name}"`, () =>
      expect(checkOf(body)).to.eql({ name, observed, ...(measured && { measured }) }));

  it("keeps long values short, and apart", () => {
    const [one, other] = ["a", "b"].map((end) => checkOf(() => expect("x".repeat(1e6) + end).to.equal(""))!.observed);

    expect(one).to.have.lengthOf.below(1100).and.to.not.equal(other);
  });

  it("is none if the spec itself is at fault", () => expect(checkOf(() => JSON.parse("{"))).to.equal(undefined));
});
