import {
  AWAIT_IDLE,
  check,
  claimLocalVolume,
  eventually,
  expect,
  logBytes,
  pods,
  present,
  promptly,
  requiring,
  restartContainer,
  restartingPod,
  uniqueName,
  useNode,
  writeBytes,
  type PodOptions,
  type PodStats,
} from "nodeproof";
import { KEEPS_LAST_INSTANCE } from "../support/last-instance.js";
import { mostForLog } from "../support/log-size.js";
import { KiB, MiB } from "../support/units.js";
import { untilMeasured } from "./readings.js";
import { RUNTIME } from "../support/labels.js";

const WRITTEN = 2 * MiB;
/** Folders, the hosts file and the runtime's prefix on each line of a log. */
const OVERHEAD = 256 * KiB;

interface Place {
  write: string;
  /** Its own figure in the Summary, if it has one. */
  used?: (stats: PodStats) => number | undefined;
  isLog?: boolean;
  /** False where only root may write. */
  restricted?: boolean;
}

const EPHEMERAL: Record<string, Place> = {
  "an emptyDir": { write: writeBytes("/scratch/file", WRITTEN), used: ({ volume }) => volume?.[0]?.usedBytes },
  "a container's log": { write: logBytes(WRITTEN), isLog: true },
  "a container's writable layer": {
    write: writeBytes("/tmp/file", WRITTEN),
    used: ({ containers }) => containers?.[0]?.rootfs?.usedBytes,
    // The runtime measures layers every ten seconds.
  },
  "a pod's hosts file": { write: writeBytes("/etc/hosts", WRITTEN), restricted: false },
};

describe("SummaryAPI", () => {
  const node = useNode({ ...RUNTIME, access: "pods" });
  const withScratch = (options: PodOptions): PodOptions => ({
    ...options,
    volumes: { scratch: {}, ...options.volumes },
  });

  function expectOnce(bytes: number | undefined, what: string): void {
    check(what, bytes ?? 0, (it) => it.to.be.within(WRITTEN, WRITTEN + OVERHEAD));
  }

  /** A log that is still open may take more than its bytes, and the pod's figure must then hold that once. */
  function expectLogOnce({ containers, "ephemeral-storage": whole }: PodStats, most: number, what: string): void {
    const used = containers?.[0]?.logs?.usedBytes ?? 0;
    check(what, used, (it) => it.to.be.within(WRITTEN, most));
    const reserved = used > WRITTEN + OVERHEAD ? used - WRITTEN : 0;
    expectOnce((whole?.usedBytes ?? reserved) - reserved, "the pod's ephemeral storage");
  }

  for (const [place, { write, used, restricted, isLog }] of Object.entries(EPHEMERAL)) {
    it(`counts the bytes in ${place} once, as ephemeral storage`, async () => {
      const pod = await node.run(pods.idle({ ...withScratch({}), first: `${write} || exit` }), { restricted });
      await pod.sh(AWAIT_IDLE);
      const mostOfLog = isLog && (await mostForLog(pod, WRITTEN + OVERHEAD));

      await untilMeasured("the bytes are measured", async () => {
        const stats = await pod.stats();
        expect(stats.volume?.[0]?.usedBytes, "the bytes of its volume").to.be.a("number");
        if (mostOfLog) return expectLogOnce(stats, mostOfLog, `the bytes in ${place}`);
        if (used) expectOnce(used(stats), `the bytes in ${place}`);
        expectOnce(stats["ephemeral-storage"]?.usedBytes, "the pod's ephemeral storage");
      });
    });
  }

  requiring(KEEPS_LAST_INSTANCE).it(
    "counts the log of a container's earlier instance once, as ephemeral storage",
    async () => {
      const first = `[ -e /scratch/logged ] || { ${logBytes(WRITTEN)}; touch /scratch/logged; }`;
      const pod = await node.run(restartingPod({ ...withScratch({}), first }));
      await restartContainer(pod);

      await untilMeasured("the log is measured", async () =>
        expectOnce((await pod.stats())["ephemeral-storage"]?.usedBytes, "the pod's ephemeral storage"),
      );
    },
  );

  it("gives the ephemeral storage of a pod that has no volume", async () => {
    const pod = await node.run(pods.idle({ first: logBytes(WRITTEN) }));

    const most = await mostForLog(pod, WRITTEN + OVERHEAD);
    await untilMeasured("the log is measured", async () =>
      expectLogOnce(await pod.stats(), most, "the bytes in its log"),
    );
  });

  requiring({ access: "host" }).it(
    "does not count memory-backed and hostPath volumes as ephemeral storage",
    async () => {
      const volumes = {
        memory: { emptyDir: { medium: "Memory" } },
        host: { hostPath: { path: await node.scratchFolder() } },
      };
      const pod = await node.run(pods.idle(withScratch({ volumes })));
      await pod.sh(["host", "memory", "scratch"].map((volume) => writeBytes(`/${volume}/file`, WRITTEN)).join("; "));

      await untilMeasured("only the volume on disk counts", async () => {
        const stats = await pod.stats();
        for (const volume of ["memory", "scratch"])
          expectOnce(stats.volume?.find(({ name }) => name === volume)?.usedBytes, `the bytes in ${volume}`);
        expectOnce(stats["ephemeral-storage"]?.usedBytes, "the pod's ephemeral storage");
      });
    },
  );

  it("counts the inodes of an emptyDir, and follows it when files are removed", async () => {
    const pod = await node.run(pods.idle({ ...withScratch({}), first: "cd /scratch; seq 50 | xargs touch" }));
    const untilInodes = (count: number): Promise<unknown> =>
      untilMeasured(`the volume has ${count} inodes`, async () =>
        expect((await pod.stats()).volume?.[0]?.inodesUsed).to.equal(count),
      );

    await untilInodes(51);
    await pod.sh("rm /scratch/*");
    await untilInodes(1);
  });

  requiring({ access: "exclusive", kubelet: { volumeStatsAggPeriod: "2s" } }).it(
    "measures a volume again at each volumeStatsAggPeriod",
    async () => {
      const pod = await node.run(pods.idle(withScratch({})));
      const measuredAt = async (): Promise<string> => present((await pod.stats()).volume?.[0]?.time, "its time");
      const first = await untilMeasured("the volume is measured", measuredAt);

      // It is a minute by default.
      await promptly("seconds until it is measured again", 30, () =>
        eventually("it is measured again", async () => expect(await measuredAt()).to.not.equal(first)),
      );
    },
  );

  it("measures a ConfigMap volume", async () => {
    const name = uniqueName("data");
    const data = { file: "x".repeat(256 * KiB) };
    await node.create(`/api/v1/namespaces/${node.namespace}/configmaps`, { metadata: { name }, data });
    const pod = await node.run(pods.idle({ volumes: { data: { configMap: { name } } } }));

    await untilMeasured("the volume is measured", async () => {
      expect((await pod.stats()).volume?.[0]?.usedBytes ?? 0, "its bytes").to.be.within(
        256 * KiB,
        256 * KiB + OVERHEAD,
      );
    });
  });

  requiring({ access: "exclusive" }).it(
    "names the claim of a persistent volume, and leaves it out of ephemeral storage",
    async () => {
      const claimName = await claimLocalVolume(node);
      const volumes = { data: { persistentVolumeClaim: { claimName } } };
      const pod = await node.run(pods.idle(withScratch({ volumes })));
      await pod.sh(`${writeBytes("/data/file", WRITTEN)}; ${writeBytes("/scratch/file", WRITTEN)}`);

      await untilMeasured("the claim is measured", async () => {
        const stats = await pod.stats();
        const claims = stats.volume?.flatMap(({ name, pvcRef }) => (pvcRef ? [{ name, pvcRef }] : []));
        expect(claims).to.deep.equal([{ name: "data", pvcRef: { name: claimName, namespace: node.namespace } }]);
        expectOnce(stats.volume?.find(({ name }) => name === "scratch")?.usedBytes, "the bytes in its emptyDir");
        expectOnce(stats["ephemeral-storage"]?.usedBytes, "the pod's ephemeral storage");
      });
    },
  );

  requiring({ smallDisk: true, access: "exclusive" }).it(
    "gives the size and the free bytes of the kubelet's file system",
    async () => {
      await untilMeasured("the Summary agrees with statfs", async () => {
        const [size = 0, blocks = 0, free = 0, inodes] = (await node.sh("stat -f -c '%S %b %a %c' /var/lib/kubelet"))
          .split(" ")
          .map(Number);
        const { fs } = (await node.summary()).node;
        expect(fs).to.include({ capacityBytes: size * blocks, inodes });
        expect(fs?.availableBytes, "availableBytes").to.be.closeTo(size * free, OVERHEAD);
      });
    },
  );
});
