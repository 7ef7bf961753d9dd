import {
  check,
  checkEach,
  eventually,
  expect,
  firstExit,
  journaled,
  journaledPod,
  occurrences,
  useNode,
  type Container,
  type TestPod,
} from "nodeproof";
import { OWN_CONTAINERS } from "../support/assumptions.js";

type Own = Pick<Container, "restartPolicy" | "restartPolicyRules">;
type Outcome = "restarted" | "Succeeded" | "Failed";

/** In each row, the policy of the pod alone would give another outcome. */
type Row = [ofPod: string, own: Own, exitCode: number, outcome: Outcome];

function onlyOn(...rules: [operator: "In" | "NotIn", ...values: number[]][]): Own {
  return {
    restartPolicy: "Never",
    restartPolicyRules: rules.map(([operator, ...values]) => ({ action: "Restart", exitCodes: { operator, values } })),
  };
}

const TABLES: Record<string, [list: "containers" | "initContainers", rows: Row[]]> = {
  "puts an app container's own policy before the pod's": [
    "containers",
    [
      ["Always", { restartPolicy: "Never" }, 1, "Failed"],
      ["Always", { restartPolicy: "OnFailure" }, 0, "Succeeded"],
      ["Never", { restartPolicy: "OnFailure" }, 1, "restarted"],
      ["OnFailure", { restartPolicy: "Always" }, 0, "restarted"],
    ],
  ],
  "restarts an app container only for an exit code that one of its rules matches": [
    "containers",
    [
      ["Never", onlyOn(["In", 7], ["In", 41, 42]), 42, "restarted"],
      ["Always", onlyOn(["In", 7], ["In", 41, 42]), 43, "Failed"],
      ["Never", onlyOn(["NotIn", 0, 42]), 43, "restarted"],
      ["OnFailure", onlyOn(["NotIn", 0, 42]), 42, "Failed"],
    ],
  ],
  "repeats a failed init container by its own policy and rules, or else fails the pod": [
    "initContainers",
    [
      ["Always", { restartPolicy: "Never" }, 1, "Failed"],
      ["Never", { restartPolicy: "OnFailure" }, 1, "restarted"],
      ["Never", onlyOn(["In", 42]), 42, "restarted"],
      ["OnFailure", onlyOn(["In", 42]), 43, "Failed"],
    ],
  ],
};

/** By the kubelet's events, which do not depend on the API server taking the pod's status. */
async function untilStartedTwice(pod: TestPod): Promise<void> {
  const hasRestarted = async (): Promise<void> => {
    const events = (await pod.events()).filter(({ reason }) => reason === "Started");
    expect(occurrences(events), "its starts").to.equal(2);
  };
  await eventually(`the container of ${pod.name} is started again`, hasRestarted);
}

describe("ContainerLifecycle", () => {
  describe("with restart rules,", () => {
    const node = useNode({
      ...OWN_CONTAINERS,
      versions: ">=1.34",
      gates: ["ContainerRestartRules"],
    });

    /** Returns the pod if its container was started again. */
    async function expectOutcome(list: string, [restartPolicy, own, exitCode, outcome]: Row): Promise<TestPod[]> {
      const ruled = journaled("ruled", { ...own, runs: [{ exit: exitCode }, []] });
      const pod = await node.submit(journaledPod({ [list]: [ruled], restartPolicy }));
      expect(await firstExit(pod, "ruled")).to.include({ exitCode });

      if (outcome === "restarted") return untilStartedTwice(pod).then(() => [pod]);
      await pod.untilPhase(outcome);
      expect((await pod.containerStatus("ruled")).restartCount, `the restarts after ${exitCode}`).to.equal(0);
      return [];
    }

    for (const [title, [list, rows]] of Object.entries(TABLES)) {
      it(title, async () => {
        const restarted = (await Promise.all(rows.map((row) => expectOutcome(list, row)))).flat();

        const isShown = (pod: TestPod): void => {
          const { state = {}, restartCount } = pod.history().status("ruled");
          const shown = `${Object.keys(state).join()} after ${restartCount} restarts`;
          check("the status of a container that runs again", shown, (it) => it.to.equal("running after 1 restarts"));
        };
        await eventually("the API shows each restart", () => checkEach(restarted, isShown), { within: 30 });
      });
    }
  });
});
