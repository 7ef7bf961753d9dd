import { replay, useNode, type Step } from "nodeproof";

const ROUNDS = 5;

const steps: Step[] = [
  { do: "create", pod: "a", plan: { init: [{ name: "sidecar", sidecar: true }], apps: [{ name: "app" }] } },
  // This leaves a first instance of the sidecar that was created and is never started.
  { do: "kill the kubelet", pod: "a", at: { moment: "creation", container: "sidecar" } },
  { do: "delete", pod: "a", at: { moment: "running" } },
];

describe("Finding", () => {
  const node = useNode({ timeout: 1800 });

  it("a deleted pod's container keeps its restartCount to the end", async () => {
    // It is a race, which not every replay loses.
    for (let round = 0; round < ROUNDS; round++) await replay(node, steps, { invariant: "restart-count-never-falls" });
  });
});
