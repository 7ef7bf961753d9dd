import { expect } from "chai";
import { check, checkEach } from "../../../lib/sdk/checks/check.js";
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

  it("never stand for a failure in which a plain assertion failed too", () => {
    const problem = problemOf(() =>
      checkEach([1, 2], (value) => (value === 1 ? isEven(1) : expect(value).to.equal(0))),
    );

    expect(problem).to.include({ message: "expected 2 to equal +0" }).and.to.not.have.property("checks");
  });
});
