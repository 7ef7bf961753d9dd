import { replay, useNode, type Step } from "nodeproof";

const steps: Step[] = [
  { do: "create", pod: "a", plan: { restartPolicy: "Never", deadline: true, apps: [{ name: "app", finishes: true }] } },
  // This pod runs until its own deadline, and so tells when that of the first has passed.
  { do: "create", pod: "b", plan: { restartPolicy: "Never", deadline: true, apps: [{ name: "app" }] } },
  { do: "restart the kubelet", pod: "b", at: { moment: "finished" } },
];

describe("Finding", () => {
  const node = useNode({ timeout: 600 });

  it("a pod that has succeeded is left alone when its deadline passes", async () => {
    await replay(node, steps, { invariant: "no-illegal-transition" });
  });
});
