import { replay, useNode, type Step } from "nodeproof";

const steps: Step[] = [
  { do: "create", pod: "a", plan: { restartPolicy: "OnFailure", init: [{ name: "init" }], apps: [{ name: "app" }] } },
  { do: "lose the sandbox", pod: "a", at: { moment: "running" } },
  // The init container's second run lasts until this step is taken.
  { do: "freeze the kubelet", pod: "a", at: { moment: "init", container: "init" } },
];

describe("Finding", () => {
  const node = useNode({ timeout: 600 });

  it("a pod under OnFailure shows an init container that runs again in a new sandbox", async () => {
    await replay(node, steps, { invariant: "no-illegal-transition" });
  });
});
