import { requiring, useNode } from "nodeproof";
import { ERRORS } from "./reports.js";
import { DYNAMIC_CONFIG, forChanges } from "./requirements.js";
import { Scenario, type Quality } from "./scenario.js";

const PAIRS: [Quality, Quality][] = [
  ["good", "unparsable"],
  ["good", "invalid"],
  ["unparsable", "invalid"],
];

describe("DynamicKubeletConfig", () => {
  const node = useNode({ ...DYNAMIC_CONFIG, ...forChanges(3) });

  for (const quality of ["good", "unparsable", "invalid"] as const) {
    requiring(forChanges(2)).it(`follows the Node's source from none to ${quality} and back`, async () => {
      const scenario = await Scenario.begin(node);
      await scenario.assign(await scenario.store(quality));
      await scenario.assign(undefined);
    });
  }

  for (const [from, to] of PAIRS) {
    it(`follows the Node's source from ${from} to ${to} and back`, async () => {
      const scenario = await Scenario.begin(node);
      const first = await scenario.store(from);
      for (const source of [first, await scenario.store(to), first]) await scenario.assign(source);
    });
  }

  // How a change comes and what it brings are for different parts of the kubelet, so each other way has one pair.
  it("follows a ConfigMap that is edited from good to unparsable and back", async () => {
    const scenario = await Scenario.begin(node);
    const source = await scenario.store("good");
    await scenario.assign(source);
    for (const quality of ["unparsable", "good"] as const) await scenario.change(() => scenario.edit(source, quality));
  });

  it("follows a ConfigMap that is recreated from good to invalid and back", async () => {
    const scenario = await Scenario.begin(node);
    const source = await scenario.store("good");
    await scenario.assign(source);
    for (const quality of ["invalid", "good"] as const) {
      await scenario.change(async () => {
        await scenario.delete(source);
        return scenario.store(quality, source.reference.name);
      });
    }
  });

  it("keeps its config and reports an error for as long as the ConfigMap is deleted", async () => {
    const scenario = await Scenario.begin(node);
    const source = await scenario.store("good");
    await scenario.assign(source);

    await scenario.delete(source);
    await scenario.expectReports({ ...scenario.state(), error: ERRORS.absent });
    await scenario.change(() => scenario.store("good", source.reference.name));
  });

  requiring(forChanges(4)).it("follows repeated changes between two configs", async () => {
    const scenario = await Scenario.begin(node);
    const sources = [await scenario.store("good"), await scenario.store("good")];
    const changes = node.realTime ? 100 : 4;
    for (let change = 0; change < changes; change++) await scenario.assign(sources[change % 2]);
  });
});
