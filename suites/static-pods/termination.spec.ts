import {
  check,
  eventually,
  expect,
  journaled,
  journaledPod,
  requiring,
  restartingPod,
  uniqueName,
  untilContainersWith,
  useNode,
  witness,
  writeStaticPod,
  type Journal,
  type Pod,
  type StaticPod,
  type Witness,
} from "nodeproof";
import { checkGrace, GRACE_SECONDS } from "../support/grace.js";
import { CONFORMANCE } from "../support/labels.js";
import { QUICK_SYNC } from "./requirements.js";

describe("StaticPods", () => {
  const node = useNode({ ...QUICK_SYNC, ...CONFORMANCE });

  async function runWitness(gracePeriod: number): Promise<{ old: Witness; file: StaticPod }> {
    const old = await witness(node, gracePeriod);
    const file = await writeStaticPod(node, old.manifest);
    await file.untilMirrored();
    await old.untilListening();
    return { old, file };
  }

  /** A version of the pod whose container has this name, and writes into the witness's journal. */
  function successor({ manifest }: Witness, name: string): Pod {
    return journaledPod({ containers: [journaled(name)], volumes: manifest.spec?.volumes });
  }

  function untilStarted(old: Witness, name: string): Promise<Journal> {
    const hasStarted = async (): Promise<Journal> => {
      const journal = await old.journal();
      expect(journal.starts(), "the starts").to.include(name);
      return journal;
    };
    return eventually(`${name} has started`, hasStarted);
  }

  function untilUnmirrored({ path }: StaticPod): Promise<unknown> {
    const isGone = async (): Promise<unknown> =>
      expect((await node.api.find<Pod>(path))?.metadata?.uid).to.equal(undefined);
    return eventually("the mirror pod is gone", isGone);
  }

  it("gives a pod its grace period when its file is removed", async () => {
    const { old, file } = await runWitness(GRACE_SECONDS);
    await file.remove();

    checkGrace(await old.secondsOfGrace());
    await untilUnmirrored(file);
  });

  // The pod workers of 1.22 brought the rule that static pods of one name never overlap.
  requiring({ versions: ">=1.22" }).it(
    "gives a pod its grace period when its file is edited, and only then starts the new one",
    async () => {
      const { old, file } = await runWitness(GRACE_SECONDS);
      const next = uniqueName("next");
      await file.write(successor(old, next));

      checkGrace(await old.secondsOfGrace());
      const overlaps = (await untilStarted(old, next)).secondsLived("main", `${next} starts`) > 0;
      check("whether both versions ran at once", overlaps, (it) => it.to.equal(false));
    },
  );

  requiring({ versions: ">=1.22" }).it(
    "runs only the last of many edits that are made while a pod terminates",
    async () => {
      const { old, file } = await runWitness(200);
      const edits = Array.from({ length: 4 }, (_, index) => uniqueName(`edit${index}`));
      for (const edit of edits) {
        await file.write(successor(old, edit));
        await eventually("the kubelet has read the edit", async () => expect(await node.get("/pods")).to.include(edit));
      }
      await old.untilSignalled();
      await old.stop();
      const last = edits.at(-1) ?? "";

      await file.untilMirrored(({ spec }) => expect(spec?.containers[0]?.command?.join()).to.include(last));
      expect((await untilStarted(old, last)).starts()).to.deep.equal(["main", last]);
    },
  );

  requiring({ labels: ["Disruptive"] }).it(
    "finishes terminating a pod although the runtime was down for a time",
    async () => {
      const { old, file } = await runWitness(GRACE_SECONDS);
      const failedCalls = async (): Promise<number> =>
        (await node.metrics()).total("kubelet_runtime_operations_errors_total", { operation_type: "stop_container" });
      const before = await failedCalls();
      await file.remove();
      await old.untilSignalled();
      await node.runtime.stop();
      await eventually("the kubelet has failed to stop it", async () =>
        expect(await failedCalls()).to.be.above(before),
      );
      await node.runtime.start();

      const isDead = async (): Promise<void> =>
        check("whether its process lives", await old.lives(), (it) => it.to.equal(false));
      await eventually("the pod is dead", isDead);
      await untilUnmirrored(file);
    },
  );

  it("runs a pod again that is put back while its volume cannot be unmounted", async () => {
    const marker = uniqueName("static");
    const manifest = restartingPod({ first: `# ${marker}`, volumes: { busy: { emptyDir: { medium: "Memory" } } } });
    const file = await writeStaticPod(node, manifest);
    const before = await file.untilMirrored();
    const uid = before.metadata?.annotations?.["kubernetes.io/config.hash"];
    const volume = `/var/lib/kubelet/pods/${uid}/volumes/kubernetes.io~empty-dir/busy`;
    const unit = uniqueName("nodeproof-busy");
    const release = (): Promise<string> => node.sh('! systemctl --quiet is-active "$1" || systemctl stop "$1"', unit);
    node.defer(release);
    await node.sh(
      'systemd-run --quiet --unit="$1" --service-type=exec --working-directory="$2" sleep 600',
      unit,
      volume,
    );
    await file.remove();
    await untilContainersWith(node, marker, 0);
    await eventually("the unmount has failed", async () =>
      expect((await node.kubelet.journal()).includes(`${volume}: target is busy`)).to.equal(true),
    );
    await file.write(manifest);
    await eventually("the kubelet has read the file", async () => expect(await node.get("/pods")).to.include(marker));
    await release();

    const containerOf = ({ status }: Pod): unknown => status?.containerStatuses?.[0]?.containerID;
    await file.untilMirrored((mirror) => expect(containerOf(mirror)).to.not.equal(containerOf(before)));
    await untilContainersWith(node, marker, 1);
  });
});
