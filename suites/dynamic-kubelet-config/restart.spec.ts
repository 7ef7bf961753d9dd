import { requiring, useNode } from "nodeproof";
import { DYNAMIC_CONFIG, forChanges } from "./requirements.js";
import { Scenario } from "./scenario.js";

describe("DynamicKubeletConfig", () => {
  const node = useNode({ ...DYNAMIC_CONFIG, ...forChanges(2) });

  requiring(forChanges(1)).it(
    "reports the local config in all four metrics after a restart with no change",
    async () => {
      const scenario = await Scenario.begin(node);
      await node.kubelet.restart();
      await scenario.expectReports();
    },
  );

  for (const quality of ["good", "invalid"] as const) {
    it(`reports an assigned ${quality} config in all four metrics after a restart with no change`, async () => {
      const scenario = await Scenario.begin(node);
      await scenario.assign(await scenario.store(quality));
      await node.kubelet.restart();
      await scenario.expectReports();
    });
  }
});
