import { eventually, expect, useNode } from "nodeproof";
import { checkSeen, inspect } from "../support/inspect.js";
import { RUNTIME } from "../support/labels.js";
import { loadImages } from "../support/own-images.js";

const GROUPS = "id -G | tr ' ' '\\n' | sort -nu | xargs";

describe("SecurityContext", () => {
  const node = useNode({
    versions: ">=1.31",
    gates: ["SupplementalGroupsPolicy"],
    ...RUNTIME,
    needs: { features: { supplementalGroupsPolicy: true } },
  });

  it("adds the groups of an image's /etc/group under Merge and not under Strict, and says so in the status", async () => {
    const { image } = await loadImages(node, { image: { User: "app" } });
    const policies = { Merge: [2345, 3001, 3456, 4001], Strict: [2345, 3001, 4001] };

    for (const [supplementalGroupsPolicy, groups] of Object.entries(policies)) {
      const securityContext = { supplementalGroups: [3001], fsGroup: 4001, supplementalGroupsPolicy };
      const { pod, main } = await inspect(
        node,
        { groups: GROUPS },
        { container: { image }, spec: { securityContext } },
      );
      const exec = { groups: await pod.sh(GROUPS) };

      checkSeen(
        { [supplementalGroupsPolicy]: main, [`an exec under ${supplementalGroupsPolicy}`]: exec },
        { groups: groups.join(" ") },
      );
      await eventually(`the status gives the user under ${supplementalGroupsPolicy}`, async () => {
        const { uid, gid, supplementalGroups = [] } = (await pod.containerStatus()).user?.linux ?? {};
        expect([uid, gid], "its user and group").to.deep.equal([1234, 2345]);
        expect([...new Set(supplementalGroups)], "its groups").to.have.members(groups);
      });
    }
  });
});
