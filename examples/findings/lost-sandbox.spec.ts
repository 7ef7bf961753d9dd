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

const betweenApps: Step[] = [
  {
    do: "create",
    pod: "a",
    plan: { restartPolicy: "Never", apps: [{ name: "first", postStart: "passes" }, { name: "second" }] },
  },
  { do: "reboot the node", pod: "a", at: { moment: "postStart", container: "first" } },
];

describe("Finding", () => {
  const node = useNode({ timeout: 600 });

  it("a pod under Never ends or starts again when it loses its sandbox while only a sidecar runs", async () => {
    await replay(node, steps, { invariant: "pod-makes-progress" });
  });

  it("a pod under Never ends or starts again when its node reboots between the starts of its app containers", async () => {
    await replay(node, betweenApps, { invariant: "pod-makes-progress" });
  });
});
