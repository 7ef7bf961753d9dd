import { expect } from "chai";
import { checkOfCrash, firstCrash, type AskedFor } from "../../../lib/kubelet/crashes.js";

/** A line that begins with "*" is systemd's. Each is a second after the last, from 100 on. */
function crashIn(lines: string[], asked: Partial<AskedFor> = {}) {
  const journal = lines.map((line, index) => {
    const writer = line.startsWith("*") ? "systemd[1]" : "kubelet[77]";
    return `${100 + index}.000000 worker ${writer}: ${line.replace(/^\*/, "")}`;
  });
  return firstCrash(journal.join("\n"), "kubelet", { signals: [], kills: [], starts: [], ...asked });
}

const STARTED = "*Started kubelet.service - Kubernetes node agent.";
const CLEAN = "*kubelet.service: Deactivated successfully.";
const KILLED = "*kubelet.service: Main process exited, code=killed, status=9/KILL";
const FAILED = "*kubelet.service: Main process exited, code=exited, status=1/FAILURE";

describe("a crash in a unit's journal", () => {
  for (const first of [
    "panic: nil map",
    "fatal error: concurrent map writes",
    "SIGABRT: abort",
    "WARNING: DATA RACE",
  ]) {
    it(`is the trace that begins with "${first}", whoever sent a signal`, () => {
      expect(crashIn(["I0101 fine", first, "goroutine 1", FAILED], { signals: ["kubelet"] })).to.equal(
        `${first}\ngoroutine 1`,
      );
    });
  }

  it("is an exit that nothing asked for", () => {
    expect(crashIn(["last words", FAILED], { signals: ["kubelet"] })).to.match(/^it exited with 1.*\nlast words$/);
    expect(crashIn([KILLED])).to.include("signal 9");
    expect(crashIn([CLEAN])).to.include("exited with 0");
    expect(crashIn(["*Stopping kubelet.service...", CLEAN, STARTED, KILLED])).to.include("signal 9");
  });

  it("is no stop, no signal of the spec's, no new dynamic config and no refused start", () => {
    expect(crashIn(["*Stopping kubelet.service...", KILLED, STARTED])).to.equal(undefined);
    expect(crashIn([KILLED, STARTED, CLEAN], { signals: ["kubelet"] })).to.equal(undefined);
    expect(crashIn([CLEAN, "I0101 Kubelet restarting to use local config", STARTED])).to.equal(undefined);
    expect(crashIn([STARTED, 'E0101 "command failed" err="bad"', FAILED])).to.equal(undefined);
  });

  it("is excused by a call of kill() for that unit, once, and not beforehand", () => {
    const kills = (at: string, unit: "kubelet" | "containerd" = "kubelet") => ({ kills: [{ unit, at }] });

    expect(crashIn([STARTED, KILLED, STARTED], kills("100.5"))).to.equal(undefined);
    expect(crashIn([STARTED, KILLED, STARTED, KILLED], kills("100.5"))).to.include("signal 9");
    expect(crashIn([STARTED, KILLED, STARTED, KILLED], kills("102.5"))).to.include("signal 9");
    expect(crashIn([STARTED, KILLED], kills("100.5", "containerd"))).to.include("signal 9");
    expect(crashIn([STARTED, KILLED], { signals: ["containerd"] })).to.include("signal 9");
  });

  it("is excused neither by a signal that went through systemd, nor by a later stop", () => {
    const sent = "*kubelet.service: Sent signal SIGKILL to main process 77 (kubelet) on client request.";

    expect(crashIn([sent, KILLED])).to.include("signal 9");
    expect(crashIn([KILLED, "*Stopping kubelet.service..."])).to.include("signal 9");
  });

  it("fails a check that says where it happened, and nothing that differs next time", () => {
    const trace = [
      "WARNING: DATA RACE",
      "Write at 0x00c000124018 by goroutine 7:",
      "  runtime.mapassign_faststr()",
      "  k8s.io/kubernetes/pkg/kubelet.(*Kubelet).syncPod(0xc0001, {0x1, 0x2})",
    ].join("\n");

    expect(checkOfCrash({ of: "the kubelet", trace })).to.eql({
      name: "the kubelet does not crash",
      observed: "WARNING: DATA RACE, in k8s.io/kubernetes/pkg/kubelet.(*Kubelet).syncPod",
    });
  });

  it("is excused from a refused start until the next", () => {
    const lines = [STARTED, "panic: bad gate", FAILED, STARTED, "panic: later", FAILED];
    const refused = { at: "99.5", refused: true };
    expect(crashIn(lines, { starts: [refused] })).to.equal(undefined);
    expect(crashIn(lines, { starts: [refused, { at: "102.5", refused: false }] })).to.equal("panic: later");
  });
});
