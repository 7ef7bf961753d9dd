import { replay, useNode, type Step } from "nodeproof";

const steps: Step[] = [
  {
    do: "create",
    pod: "a",
    plan: {
      restartPolicy: "Never",
      init: [{ name: "sidecar", sidecar: true, startupProbe: "quick" }],
      apps: [{ name: "app" }],
    },
  },
  { do: "lose the sandbox", pod: "a", at: { moment: "startup", container: "sidecar" } },
];

describe("Finding", () => {
  const node = useNode({ timeout: 600 });

  it("a pod under Never ends or starts again when it loses its sandbox while only a sidecar runs", async () => {
    await replay(node, steps, { invariant: "pod-makes-progress" });
  });
});
