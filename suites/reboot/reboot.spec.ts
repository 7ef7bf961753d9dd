import {
  claimLocalVolume,
  containerCgroup,
  containersWith,
  eventually,
  expect,
  findPodCgroup,
  journaled,
  journaledPod,
  podCgroup,
  pods,
  present,
  relayApiServer,
  relayRuntime,
  requiring,
  restartingPod,
  uniqueName,
  untilContainersWith,
  useNode,
  writeStaticPod,
} from "nodeproof";
import { finishing } from "../support/journaled.js";
import { KeyObject } from "../support/key-object.js";
import { untilReadmitted } from "../support/kubelet-restart.js";
import { SMOKE } from "../support/labels.js";
import { STATIC_POLICY } from "../support/static-policies.js";

describe("Reboot", () => {
  const node = useNode({ labels: ["Disruptive"] });

  requiring(SMOKE).it(
    "reports the new boot id with a warning, and starts a pod again from its init container",
    async () => {
      const resources = { limits: { cpu: "500m", memory: "48Mi" } };
      const initContainers = [journaled("init", { runs: [{ exit: 0 }], resources })];
      const pod = await node.run(journaledPod({ initContainers, containers: [journaled("main", { resources })] }));
      await pod.journal.until("main starts");
      const [before, cgroup] = [(await node.object()).status?.nodeInfo?.bootID, await podCgroup(node, pod)];
      await node.reboot();
      const bootID = await node.readFile("/proc/sys/kernel/random/boot_id");
      expect(bootID, "the boot id").to.not.equal(before);

      await eventually("the Node has the new boot id, and an event says so", async () => {
        expect((await node.object()).status?.nodeInfo).to.include({ bootID });
        const event = (await node.events()).find(({ message }) => message?.includes(bootID));
        expect(present(event, "the event")).to.include({ reason: "Rebooted", type: "Warning" });
      });
      await pod.untilContainerRunning("main", 1);
      expect((await pod.journal.until("main starts", 2)).starts()).to.deep.equal(["init", "main", "init", "main"]);
      await pod.untilReady();
      expect(await podCgroup(node, pod), "the pod's cgroup").to.deep.equal(cgroup);
      expect(await containerCgroup(pod), "the container's").to.include({
        cpuLimit: 0.5,
        memoryLimit: cgroup.memoryLimit,
      });
    },
  );

  it("runs nothing again that has finished, may not restart, or was deleted while the node was down", async () => {
    const relay = await relayRuntime(node);
    const [finished, never, deleted, forced] = await Promise.all([
      node.submit(journaledPod({ containers: [finishing("main")], restartPolicy: "OnFailure" })),
      node.run(pods.idle()),
      node.run(restartingPod({ volumes: { memory: { emptyDir: { medium: "Memory" } } } })),
      node.run(restartingPod({ volumes: { disk: {} } })),
    ]);
    await finished.untilPhase("Succeeded");
    let since = 0;
    await node.reboot(async () => {
      since = relay.calls.all.length;
      await deleted.delete();
      await forced.delete(0);
    });
    await untilReadmitted(node);

    await never.untilPhase("Failed");
    await deleted.untilGone();
    await eventually("the folders and cgroups of the deleted pods are gone", async () => {
      for (const pod of [deleted, forced]) {
        expect(await node.sh("ls /var/lib/kubelet/pods"), "the folders").to.not.include(pod.uid);
        expect(await findPodCgroup(node, pod), "the cgroup").to.equal(undefined);
      }
    });
    const started = relay.calls.all.slice(since).filter(({ method }) => method === "CreateContainer");
    const names = started.map(({ request }) => relay.subjectOf(request).pod);
    expect(names.join(), "the pods that got a container").to.include("newcomer");
    for (const { name } of [finished, never, deleted, forced]) expect(names).to.not.include(name);
    expect(await finished.status()).to.include({ phase: "Succeeded" });
  });

  it("mounts a pod's volumes again, with what was on a disk and without what was in memory", async () => {
    const secret = await new KeyObject(node, "Secret").create({ key: "first-version" });
    const volumes = {
      disk: {},
      memory: { emptyDir: { medium: "Memory" } },
      claim: { persistentVolumeClaim: { claimName: await claimLocalVolume(node) } },
      secret: { secret: { secretName: secret.name } },
      token: { projected: { sources: [{ serviceAccountToken: { path: "token" } }] } },
    };
    const volumeMounts = [
      ...Object.keys(volumes).map((name) => ({ name, mountPath: `/${name}` })),
      { name: "claim", mountPath: "/part", subPath: "part" },
      { name: "secret", mountPath: "/key", subPath: "key" },
    ];
    const pod = await node.run(restartingPod({ volumes, container: { volumeMounts } }));
    await pod.sh("touch /disk/file /memory/file /claim/file /part/file");
    await node.reboot(() => secret.edit({ key: "edited-in-reboot" }));
    await pod.untilContainerRunning("main", 1);

    const files = await pod.sh("find /disk /memory /claim /part -type f | sort");
    expect(files.split("\n")).to.deep.equal(["/claim/file", "/claim/part/file", "/disk/file", "/part/file"]);
    expect(await pod.sh("cat /secret/key; echo; cat /key")).to.equal("edited-in-reboot\nedited-in-reboot");
    expect(await pod.sh("stat -f -c %T /memory /secret /token"), "the file systems").to.equal("tmpfs\ntmpfs\ntmpfs");
    expect(Number(await pod.sh("wc -c </token/token")), "the bytes of the token").to.be.above(0);
  });

  it("starts a static pod with no API server, and another pod only once it has heard of that again", async () => {
    const relay = await relayApiServer(node);
    const [ofStatic, ofOther] = [uniqueName("static"), uniqueName("other")];
    const file = await writeStaticPod(node, restartingPod({ first: `: ${ofStatic}` }));
    const pod = await node.run(
      restartingPod({ first: `: ${ofOther}; echo started >>/disk/starts`, volumes: { disk: {} } }),
    );
    await file.untilMirrored();
    relay.partition("reset");
    await node.reboot();

    await untilContainersWith(node, ofStatic, 1);
    expect(await containersWith(node, ofOther), "the other pod's containers").to.equal(0);
    relay.heal();
    await pod.untilContainerRunning("main", 1);
    await file.untilMirrored((mirror) => expect(mirror.status?.containerStatuses?.[0]).to.include({ restartCount: 1 }));
    await eventually("the other pod has kept its emptyDir", async () =>
      expect(await pod.sh("cat /disk/starts")).to.equal("started\nstarted"),
    );
  });

  requiring(STATIC_POLICY).it("gives a container its exclusive CPU again, and keeps that from the others", async () => {
    const [own, shared] = await Promise.all([
      node.run(pods.guaranteed({ cpu: 1, spec: { restartPolicy: "Always" } })),
      node.run(restartingPod()),
    ]);
    const cpus = await own.cpus();
    expect(cpus, "its CPUs").to.have.lengthOf(1);
    await node.reboot();
    for (const pod of [own, shared]) await pod.untilContainerRunning("main", 1);

    await eventually("the CPU is that container's alone", async () => {
      expect(await own.cpus(), "its CPUs").to.deep.equal(cpus);
      expect(await shared.cpus(), "the other container's").to.not.include.members(cpus);
    });
  });
});
