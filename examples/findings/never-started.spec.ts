import { replay, useNode, type Step } from "nodeproof";

const steps: Step[] = [
  { do: "create", pod: "a", plan: { restartPolicy: "Never", deadline: true, apps: [{ name: "app" }] } },
  { do: "lose the sandbox", pod: "a", at: { moment: "creation", container: "app" } },
  { do: "restart the kubelet", pod: "a", at: { moment: "finished" } },
];

describe("Finding", () => {
  const node = useNode({ kubelet: { syncFrequency: "10s" }, timeout: 600 });

  it("a restarted kubelet leaves a failed pod's container terminated, although it never started", async () => {
    await replay(node, steps, { invariant: "no-illegal-transition" });
  });
});
