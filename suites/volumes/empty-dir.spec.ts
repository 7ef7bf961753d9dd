import { allocatableOf, expect, loggingPod, pods, requiring, useNode } from "nodeproof";
import { NO_FS_GROUP, OWN_CONTAINERS, OWN_RESOURCES } from "../support/assumptions.js";
import { CONFORMANCE } from "../support/labels.js";
import { KiB, MiB } from "../support/units.js";
import { FS_GROUP, listFiles, mapValues, outputOf, parseFacts, parseFiles } from "./support/files.js";
import { MEMORY } from "./support/sources.js";

const MODES = ["644", "666", "777"];
const PAGE_AT_MOST = 64 * KiB;

function inMemory(sizeLimit: string): object {
  return { emptyDir: { medium: "Memory", sizeLimit } };
}

/** A tmpfs has that bit from the kernel, and Kubernetes promises nothing about it. */
function withoutStickyBit(mode = ""): string {
  return (parseInt(mode, 8) & ~0o1000).toString(8);
}

/** A command that prints the size in bytes of each volume's file system. */
function printSizes(...volumes: string[]): string {
  return volumes.map((name) => `echo "${name}: $(( $(stat -f -c '%b * %S' /${name}) ))"`).join("\n");
}

describe("Volumes", () => {
  const node = useNode({ access: "pods" });

  for (const [where, scratch] of Object.entries({ "on disk": {}, "in memory": MEMORY })) {
    describe(`of an emptyDir ${where}`, () => {
      requiring({ ...CONFORMANCE, ...NO_FS_GROUP }).it("begin empty, and open to every user", async () => {
        const script = `echo "mode: $(stat -c %a /scratch)"; echo "entries: $(ls -A /scratch | wc -l)"
          echo "type: $(awk '$2 == "/scratch" { print $3 }' /proc/mounts)"`;
        const facts = parseFacts(await outputOf(node, loggingPod(script, { volumes: { scratch } })));

        expect(facts.entries, "its entries").to.equal("0");
        expect(withoutStickyBit(facts.mode), "its mode").to.equal("777");
        // The disk may be of any type, even tmpfs.
        expect(facts.type, "the type of its mount").to.match(scratch === MEMORY ? /^tmpfs$/ : /^\w/);
      });

      for (const [who, user] of Object.entries({ root: 0, "another user": 1001 })) {
        requiring({ ...CONFORMANCE, ...NO_FS_GROUP }).it(
          `hold files that ${who} writes with the modes 0644, 0666 and 0777`,
          async () => {
            const write = `for mode in ${MODES.join(" ")}; do printf $mode >/scratch/$mode; chmod $mode /scratch/$mode; done`;
            const manifest = loggingPod(`${write}; ${listFiles("/scratch")}`, {
              volumes: { scratch },
              container: { securityContext: { runAsUser: user, runAsGroup: user } },
            });
            const files = parseFiles(await outputOf(node, manifest, { restricted: user !== 0 }));

            const seen = mapValues(files, ({ mode, owner, bytes }) => [mode, owner, bytes?.toString()]);
            const wanted = MODES.map((mode) => [`/scratch/${mode}`, [mode, `${user}:${user}`, mode]]);
            expect(seen, "their modes, owners and texts").to.deep.equal(Object.fromEntries(wanted));
          },
        );
      }

      it("belong to fsGroup, and pass it on to new files and to a subPath", async () => {
        const script = `mkdir /scratch/folder; touch /scratch/folder/file /part/file
          stat -c '%n: %g' /scratch /part /scratch/folder/file /part/file`;
        const volumeMounts = [
          { name: "scratch", mountPath: "/scratch" },
          { name: "scratch", mountPath: "/part", subPath: "made/by/kubelet" },
        ];
        const spec = { securityContext: { fsGroup: FS_GROUP } };
        const output = await outputOf(
          node,
          loggingPod(script, { volumes: { scratch }, container: { volumeMounts }, spec }),
        );

        expect(parseFacts(output)).to.deep.equal({
          "/scratch": `${FS_GROUP}`,
          "/part": `${FS_GROUP}`,
          "/scratch/folder/file": `${FS_GROUP}`,
          "/part/file": `${FS_GROUP}`,
        });
      });
    });
  }

  describe("of an emptyDir in memory", () => {
    useNode({ versions: ">=1.22", labels: ["SizeMemoryBackedVolumes"], ...OWN_RESOURCES });

    it("are as large as their sizeLimit, or else as the node's allocatable memory", async () => {
      // The file is removed at once, so that the pod is not evicted for it.
      const overfill = `reason=$(dd if=/dev/zero of=/small/file bs=1M count=3 2>&1 | head -n 1); rm /small/file
        echo "writing more: \${reason##*: }"`;
      const volumes = { small: inMemory("2Mi"), unlimited: MEMORY };
      const script = `${printSizes("small", "unlimited")}\n${overfill}`;
      const facts = parseFacts(await outputOf(node, loggingPod(script, { volumes })));

      expect(facts).to.include({ small: `${2 * MiB}`, "writing more": "No space left on device" });
      expect(Number(facts.unlimited), "its size").to.be.closeTo(await allocatableOf(node, "memory"), PAGE_AT_MOST);
    });

    requiring(OWN_CONTAINERS).it("are no larger than the sum of the containers' memory limits", async () => {
      const volumes = { small: inMemory("2Mi"), large: inMemory("1Gi"), unlimited: MEMORY };
      const manifest = loggingPod(printSizes(...Object.keys(volumes)), { volumes, limits: { memory: "48Mi" } });
      manifest.spec?.containers.push(
        pods.container("other", { script: "true", resources: { limits: { memory: "32Mi" } } }),
      );

      const sizes = mapValues(parseFacts(await outputOf(node, manifest)), (bytes) => Number(bytes) / MiB);
      expect(sizes, "their sizes in MiB").to.deep.equal({ small: 2, large: 80, unlimited: 80 });
    });
  });
});
