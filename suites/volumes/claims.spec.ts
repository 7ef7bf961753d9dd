import {
  check,
  claimLocalVolume,
  expect,
  loggingPod,
  pods,
  requiring,
  uniqueName,
  useNode,
  type PodOptions,
  type TestPod,
} from "nodeproof";
import { untilWarning } from "../support/starts.js";
import { filesIn, FS_GROUP, listFiles, parseFacts, parseFiles, READ_ONLY } from "./support/files.js";
import { textsOf, tryWriting } from "./support/files.js";
import { mountsOf, untilVolumesReconciled } from "./support/on-node.js";
import { submitBlocked, untilWaiting } from "./support/waits.js";

function claimed(claimName: string, readOnly?: boolean): Record<string, object> {
  return { data: { persistentVolumeClaim: { claimName, readOnly } } };
}

describe("Volumes", () => {
  describe("of a local claim", () => {
    const node = useNode({ access: "exclusive" });

    /** Runs a script in a pod that is gone afterwards, so that the next one mounts the volume anew. */
    async function runAndDelete(script: string, options: PodOptions): Promise<string> {
      const pod = await node.submit(loggingPod(script, options));
      await pod.untilPhase("Succeeded");
      const output = (await pod.logs()).trimEnd();
      await pod.delete();
      await pod.untilGone();
      return output;
    }

    it("keep what a deleted pod wrote, also under a subPath, and are read-only if the claim's use is", async () => {
      const claim = await claimLocalVolume(node);
      const volumeMounts = [
        { name: "data", mountPath: "/data" },
        { name: "data", mountPath: "/part", subPath: "part" },
      ];
      await runAndDelete("printf a >/data/a; printf b >/part/b", {
        volumes: claimed(claim),
        container: { volumeMounts },
      });
      const reader = await node.run(pods.idle({ volumes: claimed(claim, true) }));

      expect(textsOf(await filesIn(reader, ["/data"]))).to.deep.equal({ "/data/a": "a", "/data/part/b": "b" });
      expect(parseFacts(await reader.sh(tryWriting("/data/a")))).to.deep.equal({ "/data/a": READ_ONLY });
    });

    it("are shared by two pods, and unmounted only for the one that is deleted", async () => {
      const manifest = pods.idle({ volumes: claimed(await claimLocalVolume(node)) });
      const [leaver, stayer] = await Promise.all([node.run(manifest), node.run(manifest)]);
      await leaver.sh("printf shared >/data/file");
      await leaver.delete();
      await leaver.untilGone();

      expect(await mountsOf(node, leaver), "the mounts of the deleted pod").to.deep.equal([]);
      expect(await mountsOf(node, stayer), "the mounts of the other").to.have.lengthOf(1);
      expect(textsOf(await filesIn(stayer, ["/data"]))).to.deep.equal({ "/data/file": "shared" });
    });

    const policy = requiring({ versions: ">=1.20", labels: ["ConfigurableFSGroupPolicy"] });
    policy.it("give their files to fsGroup, under OnRootMismatch only if their root is not its own", async () => {
      const volumes = claimed(await claimLocalVolume(node));
      const makeRoots =
        "mkdir -p /data/folder; echo >/data/folder/file; chown 0:0 /data/folder/file; chmod 600 /data/folder/file";
      const seenUnder = async (fsGroupChangePolicy?: string): Promise<string> => {
        const spec = { securityContext: { fsGroup: FS_GROUP, fsGroupChangePolicy } };
        const output = await runAndDelete(`${listFiles("/data")}; ${makeRoots}`, { volumes, spec });
        const file = parseFiles(output)["/data/folder/file"];
        return `${file?.mode} ${file?.owner}`;
      };
      await runAndDelete(makeRoots, { volumes });

      expect(await seenUnder("OnRootMismatch"), "with a root of another group").to.equal(`660 0:${FS_GROUP}`);
      expect(await seenUnder("OnRootMismatch"), "with a root of that group").to.equal("600 0:0");
      expect(await seenUnder(), "by default").to.equal(`660 0:${FS_GROUP}`);
    });

    const generic = requiring({ versions: ">=1.21", labels: ["GenericEphemeralVolume"] });
    generic.it("hold a pod back until the claim that was made from its template is bound", async () => {
      const [name, path] = [uniqueName("volume"), await node.scratchFolder()];
      await node.sh('printf "in the volume" >"$1/file"', path);
      const shared = { storageClassName: name, accessModes: ["ReadWriteOnce"] };
      const volumeClaimTemplate = { spec: { ...shared, resources: { requests: { storage: "1Mi" } } } };
      const volumes = { data: { ephemeral: { volumeClaimTemplate } } };
      const pod = await submitBlocked(node, loggingPod("cat /data/file", { volumes }));
      await untilWarning(pod, "FailedMount", /\bdata\b/);
      await untilWaiting(pod, "ContainerCreating");
      const here = { key: "kubernetes.io/hostname", operator: "In", values: [node.name] };
      const nodeAffinity = { required: { nodeSelectorTerms: [{ matchExpressions: [here] }] } };
      await node.create("/api/v1/persistentvolumes", {
        metadata: { name },
        spec: { ...shared, capacity: { storage: "1Mi" }, local: { path }, nodeAffinity },
      });
      await pod.untilPhase("Succeeded");

      expect((await pod.logs()).trimEnd()).to.equal("in the volume");
      await pod.delete();
      await pod.untilGone();
    });

    const disruptive = requiring({ labels: ["Disruptive"] });
    disruptive.it("stay mounted across a restart of the kubelet, even while the claim is being deleted", async () => {
      const [kept, doomed] = await Promise.all([claimLocalVolume(node), claimLocalVolume(node)]);
      const start = (claim: string): Promise<TestPod> => node.run(pods.idle({ volumes: claimed(claim) }));
      const [control, pod] = await Promise.all([start(kept), start(doomed)]);
      expect(await mountsOf(node, pod), "its mounts at first").to.have.lengthOf(1);
      await node.api.delete(`/api/v1/namespaces/${node.namespace}/persistentvolumeclaims/${doomed}`);
      await node.kubelet.restart();
      await untilVolumesReconciled(node);

      expect(await mountsOf(node, control), "the mounts of a claim that stays").to.have.lengthOf(1);
      const mounts = await mountsOf(node, pod);
      check("the mounts of the claim that is being deleted", mounts.length, (it) => it.to.equal(1));
      await Promise.all([control.delete(), pod.delete()]);
      await Promise.all([control.untilGone(), pod.untilGone()]);
      expect([...(await mountsOf(node, control)), ...(await mountsOf(node, pod))], "the mounts left").to.deep.equal([]);
    });
  });
});
