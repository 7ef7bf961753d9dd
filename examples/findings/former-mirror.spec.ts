import { replay, useNode, type Step } from "nodeproof";

const ROUNDS = 10;

const steps: Step[] = [
  { do: "create", pod: "a", plan: { static: true, init: [{ name: "former" }], apps: [{ name: "app" }] } },
  // This step takes about as long as the kubelet needs to read the first manifest.
  { do: "create", pod: "b", plan: { apps: [{ name: "app" }] } },
  { do: "create", pod: "a", plan: { static: true, init: [{ name: "later" }], apps: [{ name: "app" }] } },
];

describe("Finding", () => {
  const node = useNode({ timeout: 1800 });

  it("a mirror pod shows only the containers of its own manifest", async () => {
    // It is a race, which not every replay loses.
    for (let round = 0; round < ROUNDS; round++) await replay(node, steps, { invariant: "one-status-a-container" });
  });
});
