import { eventually, expect, type TestNode } from "nodeproof";
import { nodeFolder, uniqueName } from "./node.js";

/** Returns the name of a claim that is bound to a `local` volume, which unlike a hostPath has statistics. */
export async function claimLocalVolume(node: TestNode): Promise<string> {
  const name = uniqueName("claim");
  const claims = `/api/v1/namespaces/${node.namespace}/persistentvolumeclaims`;
  const shared = { storageClassName: "", accessModes: ["ReadWriteOnce"] };
  const here = { key: "kubernetes.io/hostname", operator: "In", values: [node.name] };
  await node.create("/api/v1/persistentvolumes", {
    metadata: { name },
    spec: {
      ...shared,
      capacity: { storage: "8Mi" },
      local: { path: await nodeFolder(node) },
      nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [here] }] } },
    },
  });
  const untilPhase = (path: string, phase: string): Promise<unknown> =>
    eventually(`${path} is ${phase}`, async () =>
      expect(await node.api.get(path)).to.have.nested.property("status.phase", phase),
    );
  // A claim that comes before its volume is Available waits for the controller's next full pass, 15 s later.
  await untilPhase(`/api/v1/persistentvolumes/${name}`, "Available");
  await node.create(claims, {
    metadata: { name },
    spec: { ...shared, volumeName: name, resources: { requests: { storage: "8Mi" } } },
  });
  await untilPhase(`${claims}/${name}`, "Bound");
  return name;
}
