import {
  check,
  checkEach,
  eventually,
  expect,
  journaled,
  journaledPod,
  parseDuration,
  pods,
  present,
  requiring,
  sidecar,
  useNode,
  type Container,
  type Journal,
  type PodSpec,
  type Requirements,
  type TestPod,
} from "nodeproof";
import { SIDECARS } from "../support/journaled.js";
import { CONFORMANCE } from "../support/labels.js";
import { setImages } from "./images.js";

const crashing: Container = journaled("crashing", { runs: [{ exit: 1 }] });

const KINDS: [string, Requirements, Partial<PodSpec>][] = [
  ["an app container", {}, { containers: [crashing] }],
  ["an init container", {}, { initContainers: [crashing] }],
  ["a sidecar", SIDECARS, { initContainers: [sidecar(crashing)] }],
];

const USUAL_BACK_OFF = {
  crashLoopBackOff: { maxContainerRestartPeriod: "5m" },
  featureGates: { ReduceDefaultCrashLoopBackOffDecay: false },
};

/** The time from the end of a back-off to the container's first step: one forced sync, and the runtime's work. */
const LATENESS = 7;

/** Checks the seconds between the container's exit and the start that is its nth restart. */
function checkDelay(journal: Journal, restart: number, seconds: number): void {
  const delay = journal.seconds(["crashing exits", restart], ["crashing starts", restart + 1]);
  check(`the delay before restart ${restart}`, delay, (it) => it.to.be.within(seconds, seconds + LATENESS));
}

/** By itself the kubelet looks at a pod in back-off only every 10 to 15 s, which would hide a delay that is wrong. */
async function syncUntilRestart(pod: TestPod, restart: number): Promise<Journal> {
  await eventually(
    `restart ${restart} has come`,
    async () => {
      await pod.resync();
      expect(pod.history().status("crashing").restartCount, "its restarts").to.be.at.least(restart);
    },
    { within: 90 },
  );
  return pod.journal.until("crashing starts", restart + 1);
}

/** The seconds of the back-off that the status last gave before this restart. */
function reportedDelay(pod: TestPod, restart: number): number {
  const { state } = present(
    pod
      .history()
      .statuses("crashing")
      .findLast(
        ({ state, restartCount }) => restartCount === restart - 1 && state?.waiting?.reason === "CrashLoopBackOff",
      ),
    `a CrashLoopBackOff before restart ${restart}`,
  );
  return parseDuration(present(/back-off (\w+)/.exec(state?.waiting?.message ?? "")?.[1], "its delay")) / 1000;
}

describe("ContainerLifecycle", () => {
  describe("in a crash loop,", () => {
    const node = useNode({ access: "pods", assumes: { kubelet: USUAL_BACK_OFF } });

    /** The delay before each restart from the second on, which a node's own settings can shorten. */
    async function documentedDelays(): Promise<(restart: number) => number> {
      const { crashLoopBackOff, featureGates } = (await node.configz()) as {
        crashLoopBackOff?: { maxContainerRestartPeriod?: string };
        featureGates?: Record<string, boolean>;
      };
      const cap = parseDuration(crashLoopBackOff?.maxContainerRestartPeriod ?? "300s") / 1000;
      const first = featureGates?.ReduceDefaultCrashLoopBackOffDecay ? 1 : 10;
      return (restart) => Math.min(first * 2 ** (restart - 2), cap);
    }

    for (const [kind, requirements, spec] of KINDS) {
      requiring(requirements).it(`doubles the delay before each restart of ${kind}, from ten seconds`, async () => {
        const delayBefore = await documentedDelays();
        const pod = await node.submit(journaledPod(spec));
        const journal = await syncUntilRestart(pod, 3);

        checkEach([2, 3], (restart) => checkDelay(journal, restart, delayBefore(restart)));
        // A delay of a second or two is over before a status can show it.
        if (delayBefore(3) >= 10) expect(reportedDelay(pod, 3), "the delay in the status").to.equal(delayBefore(3));
      });
    }

    requiring({
      access: "exclusive",
      versions: ">=1.32",
      labels: [...CONFORMANCE.labels, "KubeletCrashLoopBackOffMax"],
      kubelet: {
        featureGates: { KubeletCrashLoopBackOffMax: true },
        crashLoopBackOff: { maxContainerRestartPeriod: "12s" },
      },
    }).it("stops the delay from growing at maxContainerRestartPeriod", async () => {
      const pod = await node.submit(journaledPod({ containers: [crashing] }));
      const journal = await syncUntilRestart(pod, 4);

      checkEach([3, 4], (restart) => checkDelay(journal, restart, 12));
      expect(reportedDelay(pod, 4), "the delay in the status").to.equal(12);
    });

    requiring({ ...CONFORMANCE, access: "exclusive" }).it(
      "begins the delays anew when the container's image changes",
      async () => {
        const delayBefore = await documentedDelays();
        const pod = await node.submit(journaledPod({ containers: [crashing] }));
        await pod.journal.until("crashing exits", 2);
        const { imageID } = pod.history().status("crashing");
        await setImages(pod, { crashing: pods.otherImage });

        checkDelay(await syncUntilRestart(pod, 3), 3, delayBefore(2));
        expect(pod.history().status("crashing").imageID, "its image").to.not.equal(imageID);
      },
    );
  });
});
