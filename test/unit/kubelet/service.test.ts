import { expect } from "chai";
import { lastFatalError } from "../../../lib/kubelet/service.js";

const EXIT = "kubelet.service: Main process exited, code=exited, status=1/FAILURE";
const line = (words: string) => `E0101 00:00:00.000000     42 run.go:72] ${words}`;

describe("the last error of a kubelet that ended", () => {
  it("is its fatal line, and not a later one of another goroutine", () => {
    const journal = [line('"command failed" err="no"'), line("something else"), EXIT].join("\n");

    expect(lastFatalError(journal)).to.equal('"command failed" err="no"');
  });

  it("has all lines of a value that has several", () => {
    const journal = [line('"command failed" err=<'), "\tunknown label", "\tuse another", " >", EXIT].join("\n");

    expect(lastFatalError(journal)).to.equal('"command failed" err=< unknown label use another >');
  });
});
