import { expect } from "chai";
import { outcomesOf, Sandbox, useEngine } from "../support/sandbox.js";

const FILES = "test/fixtures/specs/user-settings";

describe("--kind-config and --kubelet-config", () => {
  const host = useEngine();

  it("are layered between the fast clocks and a spec's own settings, and an override is noted", async () => {
    const sandbox = Sandbox.on(host.engine);
    const files = ["--kind-config", `${FILES}.kind.yaml`, "--kubelet-config", `${FILES}.kubelet.yaml`];
    const report = await sandbox.run("user-settings", [...files, "--lanes", "2", "--repeat", "2"]).endsWith(0);

    expect(new Set(Object.values(outcomesOf(report)))).to.eql(new Set(["passed"]));
    const noted = report.specs.filter(({ notes }) => notes?.some((note) => note.includes("maxPods")));
    expect(noted.map(({ title }) => title.includes("of a spec win"))).to.eql([true, true]);
    await sandbox.expectNothingLeft();
  });
});
