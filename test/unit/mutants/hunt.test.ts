import { expect } from "chai";
import { KubeletRefusal } from "../../../lib/kubelet/readiness.js";
import { fieldsOf } from "../../../scripts/mutants/fields.js";
import { Hunt } from "../../../scripts/mutants/hunt.js";
import { catcherOf, readLedger, refuseToLoseTrials, storeTrials } from "../../../scripts/mutants/ledger.js";
import { mutantsPage, standingOf } from "../../../scripts/mutants/table.js";
import { temporaryFolder } from "../../support/temporary.js";

const leaf = (name: string) => ({ name, depth: 0 });
const probe = { name: "Probe", fields: [leaf("period")] };
const container = {
  name: "Container",
  fields: [
    leaf("name"),
    leaf("tty"),
    leaf("stdin"),
    ...["live", "ready"].map((name) => ({ name, depth: 0, struct: probe })),
  ],
};
const pod = {
  name: "PodSpec",
  fields: [
    { name: "containers", depth: 1, struct: container },
    { name: "windows", depth: 0, struct: { name: "Windows", fields: [leaf("user")] } },
  ],
};
const excuses = { pod: new Map([["PodSpec.windows", "It is for Windows."]]), kubelet: new Map(), cri: new Map() };
const fields = fieldsOf((name) => (name === "v1.PodSpec" ? pod : { name, fields: [] }), excuses);
const only = (...names: string[]) => fields.filter(({ name }) => names.includes(name));
const huntFor = (chosen: typeof fields, options = {}) =>
  new Hunt(chosen, { mostSpecs: 6, onTrial: () => undefined, ...options });
const caughtBy = (title: string) => ({ users: 1, trials: { [title]: { outcome: "caught" as const } } });

function subject(title: string, main: object, answer: { outcome: string; isRefused?: boolean }, tried: string[] = []) {
  const inputs = { pod: [{ containers: [main] }], kubelet: [], cri: [], isRefused: answer.isRefused ?? false };
  const attempt = async () => (tried.push(title), { outcome: answer.outcome as "passed", inputs });
  return { title, seconds: 1, inputs, attempt };
}

describe("the hunt for mutants", () => {
  it("has one mutant for a field of a type, wherever that is used, and none beneath an excused field", () => {
    expect(only("Probe.period").map(({ mutation }) => mutation.pod!.map((path) => path.join(".")))).to.eql([
      ["containers.*.live.period", "containers.*.ready.period"],
    ]);
    expect(only("Windows.user")).to.eql([]);
  });

  it("tries only the specs that use a field, the rarest value first, until one fails", async () => {
    const tried: string[] = [];
    const hunt = huntFor(only("Probe.period"));
    await hunt.among([
      subject("no probe", {}, { outcome: "failed" }, tried),
      subject("usual", { live: { period: 1 } }, { outcome: "failed" }, tried),
      subject("usual too", { live: { period: 1 } }, { outcome: "failed" }, tried),
      subject("rare", { ready: { period: 7 } }, { outcome: "passed" }, tried),
    ]);
    expect(tried).to.eql(["rare", "usual"]);
    expect(catcherOf(hunt.ledger()["pod Probe.period"])).to.equal("usual");
  });

  it("tries a spec first whose title names the field", async () => {
    const tried: string[] = [];
    const field = { ...only("Container.tty")[0]!, name: "Container.ownTty" };
    const titles = ["is quick", "has a terminal under ownTty"];
    await huntFor([field]).among(titles.map((title) => subject(title, { tty: true }, { outcome: "passed" }, tried)));

    expect(tried).to.eql(titles.toReversed());
  });

  it("takes it for no catch when the mutant does not start, and goes on to the next spec", async () => {
    const hunt = huntFor(only("Container.tty"));
    const { message } = new KubeletRefusal("worker", "invalid configuration");
    const stillborn = { outcome: "failed", problem: { message } };
    await hunt.among([
      { ...subject("first", { tty: true }, stillborn), attempt: async () => stillborn as never },
      subject("second", { tty: true }, { outcome: "failed" }),
    ]);

    expect(hunt.ledger()["pod Container.tty"]!.trials.first).to.eql({ outcome: "refused" });
    expect(catcherOf(hunt.ledger()["pod Container.tty"])).to.equal("second");
  });

  it("tries the published catcher first, and does not count its catch unless it fails again", async () => {
    const tried: string[] = [];
    const hunt = huntFor(only("Container.tty"), { mostSpecs: 1, published: { "pod Container.tty": caughtBy("last") } });
    await hunt.among(["first", "last"].map((title) => subject(title, { tty: true }, { outcome: "passed" }, tried)));

    expect(tried).to.eql(["last"]);
    expect(catcherOf(hunt.ledger()["pod Container.tty"])).to.equal(undefined);
  });

  it("goes on from stored catches whose specs still exist, and keeps those of fields that it leaves out", async () => {
    const folder = temporaryFolder();
    const [old, gone] = [caughtBy("old"), caughtBy("gone")];
    const fields = { "pod Container.tty": old, "pod Container.stdin": gone, "pod Probe.period": old };
    storeTrials(folder, { kubernetes: "1.34.3", fields });
    const tried: string[] = [];
    const earlier = await readLedger(folder, "1.34.3", ["old", "new"]);
    const hunt = huntFor(only("Container.tty", "Container.stdin"), { earlier });
    await hunt.among([subject("new", { tty: true, stdin: true }, { outcome: "failed" }, tried)]);

    expect(tried).to.eql(["new"]);
    expect(Object.values(hunt.ledger()).map(catcherOf)).to.eql(["old", "new", "old"]);
  });

  it("repeats a trial that has passed only when it is told to", async () => {
    const earlier = { "pod Container.tty": { users: 1, trials: { weak: { outcome: "passed" } } } };
    const tried: string[] = [];
    const subjects = [subject("weak", { tty: true }, { outcome: "failed" }, tried)];
    await huntFor(only("Container.tty"), { earlier }).among(subjects);
    expect(tried).to.eql([]);

    await huntFor(only("Container.tty"), { earlier, repeats: true }).among(subjects);
    expect(tried).to.eql(["weak"]);
  });

  it("refuses the trials of another release", async () => {
    const folder = temporaryFolder();
    storeTrials(folder, { kubernetes: "1.31.4", fields: {} });

    expect(await readLedger(folder, "1.34.3", []).catch(String)).to.include("is of Kubernetes 1.31.4");
  });

  it("overwrites stored trials only when it goes on from them", () => {
    const folder = temporaryFolder();
    storeTrials(folder, { kubernetes: "1.34.3", fields: {} });

    expect(() => refuseToLoseTrials(folder, undefined)).to.throw("holds the trials of an earlier run");
    expect(() => refuseToLoseTrials(folder, `${folder}/`)).to.not.throw();
  });

  it("takes neither an error nor the API server's refusal for a catch", async () => {
    const hunt = huntFor(only("Container.name", "Container.tty", "Container.stdin", "PodSpec.windows"));
    await hunt.among([
      subject("refused", { name: "a" }, { outcome: "failed", isRefused: true }),
      subject("broken", { tty: true }, { outcome: "error" }),
    ]);
    const page = mutantsPage({ kubernetes: "1.34.3", fields: hunt.ledger() }, excuses);

    expect(page.match(/(?<=` +\| )(survived|cannot act)/g)).to.eql([
      "cannot act",
      "survived",
      "survived",
      "cannot act",
    ]);
    expect(page).to.include("Specs catch 0 of the 2 fields that can act (0%).");
  });

  it("does not excuse a field by a refusal while a spec has yet to be tried", () => {
    const trials = { first: { outcome: "refused" }, second: { outcome: "waiting" } } as const;

    expect(standingOf("pod", { users: 2, trials }).kind).to.equal("survived");
  });
});
