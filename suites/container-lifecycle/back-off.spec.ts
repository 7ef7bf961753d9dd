import {
  check,
  eventually,
  expect,
  parseDuration,
  pods,
  present,
  requiring,
  useNode,
  type Container,
  type PodSpec,
  type Requirements,
} from "nodeproof";
import { setImages } from "./images.js";
import {
  asSidecar,
  CONFORMANCE,
  journaled,
  journaledPod,
  SIDECARS,
  submit,
  type Journal,
  type JournaledPod,
} from "./journal/index.js";

const crashing: Container = journaled("crashing", { runs: ["exit 1"] });

const KINDS: [string, Requirements, Partial<PodSpec>][] = [
  ["an app container", {}, { containers: [crashing] }],
  ["an init container", {}, { initContainers: [crashing] }],
  ["a sidecar", SIDECARS, { initContainers: [asSidecar(crashing)] }],
];

/** Most releases look at a pod in back-off only every 10 to 15 s. A busy host adds to that. */
const LATENESS = 26;

/** The seconds between a container's exit and the start that is its nth restart. */
function delayOf(journal: Journal, restart: number): number {
  return journal.seconds(["crashing exits", restart], ["crashing starts", restart + 1]);
}

interface BackOff {
  /** The restart that it delays. */
  restart: number;
  seconds: number;
}

/** The first back-off that the status gives, from this restart on. One that ends before the pod's next sync is never shown. */
async function reportedBackOff(pod: JournaledPod, earliest: number): Promise<BackOff> {
  await pod.until("crashing exits", earliest);
  const reported = async (): Promise<BackOff> => {
    const { state, restartCount = 0 } =
      pod
        .statuses("crashing")
        .find(
          ({ state, restartCount }) => restartCount >= earliest - 1 && state?.waiting?.reason === "CrashLoopBackOff",
        ) ?? {};
    // The status shows the back-off only with the pod's next sync, which a change brings about.
    if (!state) await pod.pod.patch({ metadata: { annotations: { asked: String(Date.now()) } } });
    const delay = present(/back-off (\w+)/.exec(state?.waiting?.message ?? "")?.[1], "a CrashLoopBackOff");
    return { restart: restartCount + 1, seconds: parseDuration(delay) / 1000 };
  };
  return eventually(`the status shows a back-off before restart ${earliest} or a later one`, reported);
}

describe("ContainerLifecycle", () => {
  describe("in a crash loop,", () => {
    const node = useNode({ access: "pods" });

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
        const [second, third] = [delayBefore(2), delayBefore(3)];
        const pod = await submit(node, journaledPod(spec));
        // A delay of a second or two is over before a status can show it.
        if (third >= 10) {
          const { restart, seconds } = await reportedBackOff(pod, 3);
          expect(seconds, `the delay before restart ${restart} in the status`).to.equal(delayBefore(restart));
        }
        const journal = await pod.until("crashing starts", 4);

        // These include the time that the runtime takes to start it, which has no bound. The status gave the exact figure.
        check("the second delay", delayOf(journal, 2), (it) => it.to.be.at.least(second));
        check("the third delay", delayOf(journal, 3), (it) => it.to.be.at.least(third));
      });
    }

    requiring({
      access: "exclusive",
      versions: ">=1.32",
      labels: ["NodeConformance", "KubeletCrashLoopBackOffMax"],
      kubelet: {
        featureGates: { KubeletCrashLoopBackOffMax: true },
        crashLoopBackOff: { maxContainerRestartPeriod: "12s" },
      },
    }).it("stops the delay from growing at maxContainerRestartPeriod", async () => {
      const pod = await submit(node, journaledPod({ containers: [crashing] }));

      const first = await reportedBackOff(pod, 3);
      const next = await reportedBackOff(pod, first.restart + 1);

      expect([first.seconds, next.seconds], "the delays in the status").to.deep.equal([12, 12]);
      check("the fourth delay", delayOf(await pod.until("crashing starts", 5), 4), (it) => it.to.be.at.least(12));
    });

    requiring({ ...CONFORMANCE, access: "exclusive" }).it(
      "begins the delays anew when the container's image changes",
      async () => {
        const pod = await submit(node, journaledPod({ containers: [crashing] }));
        await pod.until("crashing exits", 3);
        const { imageID } = pod.status("crashing");
        await setImages(pod, { crashing: pods.otherImage });
        const journal = await pod.until("crashing starts", 5);

        expect(pod.status("crashing").imageID, "its image").to.not.equal(imageID);
        // With the old image it would be 40 s.
        check("the fourth delay", delayOf(journal, 4), (it) => it.to.be.below(10 + LATENESS));
      },
    );
  });
});
