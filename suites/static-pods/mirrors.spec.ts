import {
  eventually,
  expect,
  pods,
  requiring,
  restartingPod,
  uniqueName,
  untilContainersWith,
  useNode,
  writeStaticPod,
  type Pod,
} from "nodeproof";
import { CONFORMANCE } from "../support/labels.js";
import { QUICK_SYNC } from "./requirements.js";

function identityOf({ status }: Pod): object {
  const { containerID, restartCount } = status?.containerStatuses?.[0] ?? {};
  return { containerID, restartCount };
}

describe("StaticPods", () => {
  const node = useNode({ ...QUICK_SYNC, ...CONFORMANCE });

  for (const [how, gracePeriod] of [
    ["with a grace period", 30],
    ["by force", 0],
  ] as const) {
    it(`recreates a mirror pod that is deleted ${how}, and leaves its container alone`, async () => {
      const { path, untilMirrored } = await writeStaticPod(node, restartingPod());
      const before = await untilMirrored();
      await node.api.delete(path, gracePeriod);
      const after = await untilMirrored(({ metadata }) => expect(metadata?.uid).to.not.equal(before.metadata?.uid));

      expect(after.metadata).to.not.have.property("deletionTimestamp");
      expect(identityOf(after)).to.deep.equal(identityOf(before));
    });
  }

  requiring({ versions: ">=1.34", labels: ["PodObservedGenerationTracking"] }).it(
    "keeps a mirror pod at generation 1 through edits of its file",
    async () => {
      const { write, untilMirrored } = await writeStaticPod(node, restartingPod());
      const mirrors = [await untilMirrored()];
      for (const edit of [{ first: `# ${uniqueName("edit")}` }, { spec: { activeDeadlineSeconds: 3600 } }]) {
        const before = mirrors.at(-1)?.metadata?.uid;
        await write(restartingPod(edit));
        mirrors.push(await untilMirrored(({ metadata }) => expect(metadata?.uid).to.not.equal(before)));
      }

      expect(mirrors.map(({ metadata }) => metadata?.generation)).to.deep.equal([1, 1, 1]);
      // The file has no generation for the kubelet to observe.
      expect(mirrors.map(({ status }) => status?.observedGeneration ?? 0)).to.deep.equal([0, 0, 0]);
    },
  );

  requiring({ versions: ">=1.34", kubelet: { featureGates: { EnvFiles: true } }, labels: ["EnvFiles"] }).it(
    "gives a pod a variable from a file that its init container wrote",
    async () => {
      // An API server without the gate refuses the mirror pod, so the answer comes through the node.
      const [path, value] = [await node.scratchFolder(), uniqueName("value")];
      const fileKeyRef = { volumeName: "config", path: "app.env", key: "WANTED" };
      const init = pods.container("init", {
        script: `printf "OTHER='no'\\nWANTED='${value}'\\n" >/config/app.env`,
        volumeMounts: [{ name: "config", mountPath: "/config" }],
      });
      const marker = uniqueName("static");
      const manifest = restartingPod({
        first: `echo "$FROM_FILE" >/out/variable # ${marker}`,
        volumes: { config: {}, out: { hostPath: { path } } },
        container: { env: [{ name: "FROM_FILE", valueFrom: { fileKeyRef } }] },
        spec: { initContainers: [init] },
      });
      const file = await writeStaticPod(node, manifest);

      // 1.34 takes a value as it stands, and later releases take it out of its quotes.
      const wanted = node.version.is("<1.35") ? `'${value}'` : value;
      const hasIt = async (): Promise<unknown> =>
        expect(await node.sh('cat "$1/variable" 2>/dev/null || true', path)).to.equal(wanted);
      await eventually("the container has the variable", hasIt);
      await file.remove();
      await untilContainersWith(node, marker, 0);
    },
  );
});
