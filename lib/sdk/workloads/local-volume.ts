import { randomBytes } from "node:crypto";
import { expect } from "chai";
import type { TestNode } from "../handles/test-node.js";
import { eventually } from "../waits/waits.js";

/** Returns the name of a claim that is bound to a `local` volume, which unlike a hostPath has statistics. */
export async function claimLocalVolume(node: TestNode): Promise<string> {
  const name = `claim-${randomBytes(4).toString("hex")}`;
  const path = `/var/lib/nodeproof-volumes/${name}`;
  await node.sh('mkdir -p "$1"', path);
  // The folder itself stays, because a kubelet cannot unmount a volume whose source is gone.
  node.defer(() => node.sh('find "$1" -ignore_readdir_race -type f -delete', path));
  const claims = `/api/v1/namespaces/${node.namespace}/persistentvolumeclaims`;
  const shared = { storageClassName: "", accessModes: ["ReadWriteOnce"] };
  const here = { key: "kubernetes.io/hostname", operator: "In", values: [node.name] };
  await node.create("/api/v1/persistentvolumes", {
    metadata: { name },
    spec: {
      ...shared,
      capacity: { storage: "8Mi" },
      local: { path },
      nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [here] }] } },
    },
  });
  const untilPhase = (object: string, phase: string): Promise<unknown> =>
    eventually(`${object} is ${phase}`, async () =>
      expect(await node.api.get(object)).to.have.nested.property("status.phase", phase),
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
