import { check, expect, journaled, journaledPod, useNode } from "nodeproof";
import { OWN_CONTAINERS } from "../support/assumptions.js";
import { CONFORMANCE } from "../support/labels.js";
import { secondsOf } from "../support/units.js";

describe("ContainerLifecycle", () => {
  describe("at activeDeadlineSeconds,", () => {
    const node = useNode({ ...OWN_CONTAINERS, ...CONFORMANCE, access: "pods" });

    for (const [kind, list] of [
      ["an app container", "containers"],
      ["an init container", "initContainers"],
    ] as const) {
      it(`stops ${kind} gracefully and not before its time, and fails the pod`, async () => {
        const timed = journaled("timed", { onTerm: [{ sleep: 1 }, { exit: 0 }] });
        const pod = await node.submit(journaledPod({ [list]: [timed] }));
        const running = (await pod.journal.until("timed starts")).at("timed starts");
        const began = secondsOf(pod.history().latest().status?.startTime);
        // The deadline counts from the pod's start, which a busy host puts long before the container's.
        const activeDeadlineSeconds = Math.ceil(running - began) + 5;
        const untilEnded = await pod.journal.follow();
        await pod.patch({ spec: { activeDeadlineSeconds } });
        const journal = await untilEnded();

        expect(journal.steps()).to.deep.equal(["timed starts", "timed gets SIGTERM", "timed exits 0"]);
        // The kubelet looks at the deadline each second, and the API has the start in whole seconds.
        check("seconds past the deadline", journal.at("timed gets SIGTERM") - began - activeDeadlineSeconds, (it) =>
          it.to.be.within(0, 6),
        );
        expect((await pod.untilPhase("Failed")).status).to.include({ reason: "DeadlineExceeded" });
      });
    }
  });
});
