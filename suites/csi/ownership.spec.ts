import { check, checkEach, CsiDriver, expect, pods, requiring, useNode } from "nodeproof";
import { DISRUPTIVE, requestsOf } from "../support/drivers.js";
import { untilWarning } from "../support/starts.js";
import { CSI, PUBLISH, STAGE } from "./support.js";

const GROUP = 4321;
const spec = { securityContext: { fsGroup: GROUP } };

describe("CSI", () => {
  const node = useNode(CSI);

  it("gives a volume to the pod's fsGroup as its driver's fsGroupPolicy says", async () => {
    const start = (fsGroupPolicy?: string): Promise<CsiDriver> =>
      new CsiDriver(node, { spec: { fsGroupPolicy } }).start();
    const [usual, file, none] = await Promise.all([start(), start("File"), start("None")]);
    const [typed, many] = [{ csi: { fsType: "ext4" } }, { accessModes: ["ReadWriteMany"] }];
    const rows = Object.entries({
      "usual-typed": [usual.claim(typed), GROUP],
      "usual-untyped": [usual.claim(), 0],
      "usual-shared": [usual.claim({ ...typed, ...many }), 0],
      "file-shared": [file.claim(many), GROUP],
      "file-inline": [Promise.resolve(file.inline()), GROUP],
      "none-typed": [none.claim(typed), 0],
    } as const);
    const volumes = Object.fromEntries(
      await Promise.all(rows.map(async ([name, [source]]) => [name, await source] as const)),
    );
    const pod = await node.run(pods.idle({ volumes, spec }));

    const groups = (await pod.sh('cd /; stat -c %g "$@"', undefined, ...rows.map(([name]) => name))).split("\n");
    checkEach(rows.entries(), ([at, [name, [, group]]]) =>
      check(`the group of ${name}`, Number(groups[at]), (it) => it.to.equal(group)),
    );
  });

  requiring(DISRUPTIVE).it(
    "leaves the fsGroup to a driver that can apply it, also after a restart of the kubelet",
    async () => {
      const capabilities = ["STAGE_UNSTAGE_VOLUME", "VOLUME_MOUNT_GROUP"] as const;
      const driver = await new CsiDriver(node, {
        spec: { fsGroupPolicy: "File" },
        capabilities: [...capabilities],
      }).start();
      const pod = await node.run(pods.idle({ volumes: { data: await driver.claim() }, spec }));
      await node.kubelet.restart();
      await driver.calls.untilAnswered(PUBLISH, 2);
      await pod.resync();

      const groups = [STAGE, PUBLISH]
        .flatMap((method) => requestsOf(driver, method))
        .map(({ capability }) => capability?.mount?.group);
      expect([...new Set(groups)], "the groups in its requests").to.deep.equal([String(GROUP)]);
      expect(await pod.sh("stat -c %g /data"), "the volume's own group").to.equal("0");
    },
  );

  it("unpublishes a volume that it could not give to the fsGroup", async () => {
    // The driver succeeds, and its volume is gone by the time that the kubelet looks.
    const answers = { [PUBLISH]: () => ({}) };
    const driver = await new CsiDriver(node, { spec: { fsGroupPolicy: "File" }, answers }).start();
    const pod = await node.submit(pods.idle({ volumes: { data: driver.inline() }, spec }));
    await untilWarning(pod, "FailedMount", /FSGroup/i);

    await pod.delete();
    await driver.untilUndone();
    await pod.untilGone();
  });
});
