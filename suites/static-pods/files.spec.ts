import {
  expect,
  requiring,
  restartingPod,
  uniqueName,
  untilContainersWith,
  useNode,
  writeStaticPod,
  type Pod,
} from "nodeproof";
import { CONFORMANCE_SMOKE, SMOKE } from "../support/labels.js";
import { QUICK_SYNC } from "./requirements.js";

describe("StaticPods", () => {
  const node = useNode(QUICK_SYNC);

  const marked = (marker: string): Pod => restartingPod({ first: `# ${marker}` });

  requiring({ ...SMOKE, formerTitle: "PodLifecycle runs a static pod and mirrors it, owned by the node" }).it(
    "runs a static pod and mirrors it, owned by the node",
    async () => {
      const { metadata } = await (await writeStaticPod(node, restartingPod())).untilMirrored();

      expect(metadata?.annotations).to.include({ "kubernetes.io/config.source": "file" });
      expect(metadata?.ownerReferences?.map(({ kind, name }) => `${kind} ${name}`)).to.deep.equal([
        `Node ${node.name}`,
      ]);
    },
  );

  requiring({ ...CONFORMANCE_SMOKE, formerTitle: "PodLifecycle replaces a static pod when its file changes" }).it(
    "replaces a static pod when its file changes",
    async () => {
      const [old, next] = [uniqueName("old"), uniqueName("next")];
      const { write, untilMirrored } = await writeStaticPod(node, marked(old));
      await untilMirrored();
      await untilContainersWith(node, old, 1);
      await write(marked(next));

      await untilMirrored(({ spec }) => expect(spec?.containers[0]?.command?.join()).to.include(next));
      await untilContainersWith(node, next, 1);
      await untilContainersWith(node, old, 0);
    },
  );
});
