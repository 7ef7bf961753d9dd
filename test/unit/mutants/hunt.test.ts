import { expect } from "chai";
import { readCatches, refuseToLoseCatches, storeCatches } from "../../../scripts/mutants/catches.js";
import { fieldsOf } from "../../../scripts/mutants/fields.js";
import { Hunt } from "../../../scripts/mutants/hunt.js";
import { scoreOf, standingOf } from "../../../scripts/mutants/table.js";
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
    const hunt = new Hunt(only("Probe.period"), () => undefined);
    await hunt.among([
      subject("no probe", {}, { outcome: "failed" }, tried),
      subject("usual", { live: { period: 1 } }, { outcome: "failed" }, tried),
      subject("usual too", { live: { period: 1 } }, { outcome: "failed" }, tried),
      subject("rare", { ready: { period: 7 } }, { outcome: "passed" }, tried),
    ]);
    expect(tried).to.eql(["rare", "usual"]);
    expect([...hunt.fates.values()][0]!.caughtBy).to.equal("usual");
  });

  it("goes on from stored catches whose specs still exist, and keeps those of fields that it leaves out", async () => {
    const folder = temporaryFolder();
    const stored = { "pod Container.tty": "old", "pod Container.stdin": "gone", "pod Probe.period": "old" };
    storeCatches(folder, "1.34.3", stored);
    const tried: string[] = [];
    const earlier = await readCatches(folder, "1.34.3", ["old", "new"]);
    const hunt = new Hunt(only("Container.tty", "Container.stdin"), () => undefined, earlier);
    await hunt.among([subject("new", { tty: true, stdin: true }, { outcome: "failed" }, tried)]);

    expect(tried).to.eql(["new"]);
    expect(hunt.catches()).to.eql({ ...stored, "pod Container.stdin": "new" });
  });

  it("refuses the catches of another release", async () => {
    const folder = temporaryFolder();
    storeCatches(folder, "1.31.4", {});

    expect(await readCatches(folder, "1.34.3", []).catch(String)).to.include("is of Kubernetes 1.31.4");
  });

  it("overwrites stored catches only when it goes on from them", () => {
    const folder = temporaryFolder();
    storeCatches(folder, "1.34.3", {});

    expect(() => refuseToLoseCatches(folder, undefined)).to.throw("holds the catches of an earlier run");
    expect(() => refuseToLoseCatches(folder, `${folder}/`)).to.not.throw();
  });

  it("takes neither an error nor the API server's refusal for a catch", async () => {
    const hunt = new Hunt(
      only("Container.name", "Container.tty", "Container.stdin", "PodSpec.windows"),
      () => undefined,
    );
    await hunt.among([
      subject("refused", { name: "a" }, { outcome: "failed", isRefused: true }),
      subject("broken", { tty: true }, { outcome: "error" }),
    ]);
    const kinds = [...hunt.fates].map(([field, fate]) => standingOf(field, fate).kind);
    expect(kinds).to.eql(["cannot act", "survived", "survived", "cannot act"]);
    expect(scoreOf([...hunt.fates])).to.equal("Specs catch 0 of the 2 fields that can act (0%).");
  });
});
