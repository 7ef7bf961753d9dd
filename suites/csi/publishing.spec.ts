import {
  consistently,
  CsiDriver,
  driverSpecs,
  endContainer,
  eventually,
  expect,
  pods,
  present,
  requiring,
  useNode,
} from "nodeproof";
import { DISRUPTIVE, remove, requestsOf } from "../support/drivers.js";
import { SMOKE } from "../support/labels.js";
import { untilWarning } from "../support/starts.js";
import { CSI, idOf, podWith, podWithDevice, PUBLISH, secretWith, STAGE, UNPUBLISH, UNSTAGE } from "./support.js";

describe("CSI", () => {
  const node = useNode(CSI);

  driverSpecs(async () => {
    const driver = await new CsiDriver(node).start();
    return { driver, manifest: pods.idle({ volumes: { claim: await driver.claim(), inline: driver.inline() } }) };
  });

  requiring(SMOKE).it(
    "publishes an inline volume without staging it, with its fields and the pod's identity",
    async () => {
      const driver = await new CsiDriver(node, { spec: { podInfoOnMount: true } }).start();
      const { name } = await secretWith(node, "key");
      const fields = {
        volumeAttributes: { colour: "blue" },
        fsType: "xfs",
        nodePublishSecretRef: { name },
        readOnly: true,
      };
      const pod = await node.run(podWith(driver.inline(fields)));
      const { request } = await driver.calls.untilAnswered(PUBLISH);

      expect(request).to.deep.nested.include({
        readOnly: true,
        "capability.mount.fsType": "xfs",
        secrets: { key: "the value of key" },
      });
      expect(request.volumeContext).to.deep.equal({
        colour: "blue",
        "csi.storage.k8s.io/ephemeral": "true",
        "csi.storage.k8s.io/pod.name": pod.name,
        "csi.storage.k8s.io/pod.namespace": pod.namespace,
        "csi.storage.k8s.io/pod.uid": pod.uid,
        "csi.storage.k8s.io/serviceAccount.name": (await pod.object()).spec?.serviceAccountName ?? "",
      });
      expect(await pod.sh("touch /data/file 2>&1 || true")).to.include("Read-only file system");
      expect(requestsOf(driver, STAGE), "the calls to stage it").to.deep.equal([]);
    },
  );

  it("stages a persistent volume once for all of its pods, and unstages it after the last", async () => {
    const driver = await new CsiDriver(node).start();
    const claim = await driver.claim();
    const [writer, reader] = await Promise.all([node.run(podWith(claim)), node.run(podWith(claim))]);
    await writer.sh("echo shared >/data/file");
    await remove(writer);

    expect(await reader.sh("cat /data/file")).to.equal("shared");
    await reader.resync();
    expect(requestsOf(driver, UNSTAGE), "the calls to unstage it while it is in use").to.deep.equal([]);
    await remove(reader);
    await driver.untilUndone();
    const methods = driver.calls.all.map(({ method }) => method).filter((method) => method.endsWith("Volume"));
    expect(methods).to.deep.equal([STAGE, PUBLISH, PUBLISH, UNPUBLISH, UNPUBLISH, UNSTAGE]);
  });

  it("hands a PersistentVolume's fields to the driver, each secret to its own call, and nothing of the pod unasked", async () => {
    const driver = await new CsiDriver(node).start();
    const [nodeStageSecretRef, nodePublishSecretRef] = [
      await secretWith(node, "stage"),
      await secretWith(node, "publish"),
    ];
    const csi = { volumeHandle: "disk/1", fsType: "ext4", volumeAttributes: { colour: "blue" } };
    const claim = await driver.claim({
      mountOptions: ["noatime"],
      csi: { ...csi, nodeStageSecretRef, nodePublishSecretRef },
    });
    await node.run(podWith({ persistentVolumeClaim: { ...claim.persistentVolumeClaim, readOnly: true } }));
    const [stage, publish] = [requestsOf(driver, STAGE)[0], requestsOf(driver, PUBLISH)[0]];

    const both = {
      volumeId: "disk/1",
      volumeContext: { colour: "blue" },
      "capability.mount": { fsType: "ext4", flags: ["noatime"], group: "" },
    };
    expect(stage, STAGE).to.deep.nested.include({ ...both, secrets: { stage: "the value of stage" } });
    expect(publish, PUBLISH).to.deep.nested.include({ ...both, secrets: { publish: "the value of publish" } });
    expect(publish, PUBLISH).to.include({ readOnly: true, stagingPath: stage?.stagingPath });
  });

  it("stages nothing for a driver that cannot, and unpublishes the volume of a pod that has ended", async () => {
    const driver = await new CsiDriver(node, { capabilities: [] }).start();
    const pod = await node.run(podWith(await driver.claim()));
    await endContainer(pod);
    await pod.untilPhase("Succeeded");

    await driver.calls.untilAnswered(UNPUBLISH);
    expect(requestsOf(driver, PUBLISH).map(({ stagingPath }) => stagingPath)).to.deep.equal([""]);
    expect([...requestsOf(driver, STAGE), ...requestsOf(driver, UNSTAGE)]).to.deep.equal([]);
  });

  it("does not publish an inline volume of a driver that has only persistent ones", async () => {
    const driver = await new CsiDriver(node, { spec: { volumeLifecycleModes: ["Persistent"] } }).start();
    const pod = await node.submit(podWith(driver.inline()));

    await untilWarning(pod, "FailedMount", /Ephemeral/);
    expect(requestsOf(driver, PUBLISH)).to.deep.equal([]);
  });

  requiring({ versions: ">=1.27", labels: ["ReadWriteOncePod"] }).it(
    "tells each access mode in the words of CSI that the driver knows",
    async () => {
      const [plain, exact] = await Promise.all([
        new CsiDriver(node, { capabilities: [] }).start(),
        new CsiDriver(node, { capabilities: ["SINGLE_NODE_MULTI_WRITER"] }).start(),
      ]);
      const rows = [
        [plain, "ReadWriteOnce", "SINGLE_NODE_WRITER"],
        [plain, "ReadWriteOncePod", "SINGLE_NODE_WRITER"],
        [plain, "ReadOnlyMany", "MULTI_NODE_READER_ONLY"],
        [plain, "ReadWriteMany", "MULTI_NODE_MULTI_WRITER"],
        [exact, "ReadWriteOnce", "SINGLE_NODE_MULTI_WRITER"],
        [exact, "ReadWriteOncePod", "SINGLE_NODE_SINGLE_WRITER"],
      ] as const;
      const claims = await Promise.all(rows.map(([driver, mode]) => driver.claim({ accessModes: [mode] })));
      await node.run(pods.idle({ volumes: Object.fromEntries(claims.map((claim) => [idOf(claim), claim])) }));

      const requests = [...requestsOf(plain, PUBLISH), ...requestsOf(exact, PUBLISH)];
      const told = claims.map(
        (claim) => requests.find(({ volumeId }) => volumeId === idOf(claim))?.capability?.access?.mode,
      );
      expect(told).to.deep.equal(rows.map(([, , mode]) => mode));
    },
  );

  it("waits for a volume's attachment, hands on what that says, and reports the volume in use until it is unstaged", async () => {
    const driver = await new CsiDriver(node, { spec: { attachRequired: true } }).start();
    const claim = await driver.claim();
    const pod = await node.submit(podWith(claim));
    const isInUse = async (): Promise<boolean> =>
      ((await node.object()).status?.volumesInUse ?? []).some((name) => name.endsWith(`^${idOf(claim)}`));
    const attachments = "/apis/storage.k8s.io/v1/volumeattachments";
    const { metadata } = await eventually("the controller has asked for the attachment", async () => {
      const all = await node.api.list<{ metadata: { name: string }; spec: { attacher: string } }>(attachments);
      return present(
        all.find(({ spec }) => spec.attacher === driver.name),
        "the VolumeAttachment",
      );
    });
    await eventually("the Node has the volume in use", isInUse);
    expect(requestsOf(driver, STAGE), "the calls to stage it before it is attached").to.deep.equal([]);

    const status = { attached: true, attachmentMetadata: { lun: "7" } };
    await node.api.patch(`${attachments}/${metadata.name}/status`, { status });
    await pod.untilRunning();
    for (const method of [STAGE, PUBLISH])
      expect(requestsOf(driver, method)[0]?.publishContext, method).to.deep.equal({ lun: "7" });

    const held = driver.calls.inject({ method: UNSTAGE, hold: "request" });
    await remove(pod);
    await held.untilMet();
    await consistently("the volume stays in use", isInUse, { seconds: 1.5 * node.periods.nodeStatus });
    held.lift();
    await eventually("the Node no longer has the volume in use", async () => !(await isInUse()));
  });

  requiring({ ...DISRUPTIVE, needs: { loopDevices: true } }).it(
    "gives a block volume to a container as a device, and takes it back after a restart of the kubelet",
    async () => {
      const driver = await new CsiDriver(node).start();
      const pod = await node.run(podWithDevice(await driver.claim({ volumeMode: "Block" })));
      const { request } = await driver.calls.untilAnswered(PUBLISH);
      expect(request.capability).to.deep.include({ block: {}, mount: null });
      await pod.sh("printf written | dd of=/dev/data conv=fsync");
      expect(await node.sh('head -c 7 "$1"', request.targetPath ?? ""), "the driver's device").to.equal("written");

      await node.kubelet.restart();
      await driver.calls.untilAnswered(PUBLISH, 2);
      expect(await pod.sh("stat -c %F /dev/data; head -c 7 /dev/data")).to.equal("block special file\nwritten");
      await remove(pod);
      await driver.untilUndone();
    },
  );
});
