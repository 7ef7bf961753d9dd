import { consistently, requiring, useNode } from "nodeproof";
import { expectStatus } from "./reports.js";
import { DYNAMIC_CONFIG, forChanges } from "./requirements.js";
import { Scenario, type Source } from "./scenario.js";

/** Two looks at the trial's clock, 10 s apart, since a sync may reset it before one. Then up to 12 s until the status. */
const PROMOTION_SECONDS = 2 * 10 + 12;

describe("DynamicKubeletConfig", () => {
  const node = useNode({ ...DYNAMIC_CONFIG, ...forChanges(3) });

  async function promote(scenario: Scenario, source: Source): Promise<void> {
    await scenario.assign(source);
    await scenario.passTrial();
  }

  requiring(forChanges(4)).it("falls back to the last known good config from an unparsable ConfigMap", async () => {
    const scenario = await Scenario.begin(node);
    const good = await scenario.store("good");
    await promote(scenario, good);

    await scenario.assign(await scenario.store("unparsable"));
    await scenario.assign(good);
  });

  requiring(forChanges(4)).it(
    "falls back to the last known good config from another key of its ConfigMap",
    async () => {
      const scenario = await Scenario.begin(node);
      const first = await scenario.store("good");
      const bad = await scenario.edit(first, "unparsable", "other");
      const good = { ...first, reference: { ...first.reference, resourceVersion: bad.reference.resourceVersion } };
      await promote(scenario, good);

      await scenario.assign(bad);
      await scenario.assign(good);
    },
  );

  requiring(forChanges(4)).it(
    "falls back to the last known good version of a ConfigMap that is edited to be invalid",
    async () => {
      const scenario = await Scenario.begin(node);
      const source = await scenario.store("good");
      await promote(scenario, source);

      await scenario.change(() => scenario.edit(source, "invalid"));
      await scenario.change(() => scenario.edit(source, "good"));
    },
  );

  requiring(forChanges(4)).it("replaces one last known good config with the next that passes its trial", async () => {
    const scenario = await Scenario.begin(node);
    await promote(scenario, await scenario.store("good"));
    await promote(scenario, await scenario.store("good"));
  });

  it("forgets the last known good config when the source is removed", async () => {
    const scenario = await Scenario.begin(node);
    await promote(scenario, await scenario.store("good"));
    await scenario.assign(undefined);
  });

  it("does not promote an invalid config", async () => {
    const scenario = await Scenario.begin(node);
    await scenario.assign(await scenario.store("invalid"));

    const staysOnTrial = async (): Promise<void> => {
      await scenario.endTrial();
      await expectStatus(node, scenario.state());
    };
    const seconds = PROMOTION_SECONDS + (node.realTime ? 600 : 0);
    await consistently("there is no last known good config", staysOnTrial, { seconds });
    await scenario.expectReports();
  });
});
