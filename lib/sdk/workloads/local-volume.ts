import { randomBytes } from "node:crypto";
import { expect } from "chai";
import type { PlainObject } from "../../base/objects.js";
import type { TestNode } from "../handles/test-node.js";
import { eventually } from "../waits/waits.js";

/** Returns the name of a claim that is bound to a `local` volume, which unlike a hostPath has statistics. */
export async function claimLocalVolume(node: TestNode): Promise<string> {
  const name = `claim-${randomBytes(4).toString("hex")}`;
  const path = `/var/lib/nodeproof-volumes/${name}`;
  await node.sh('mkdir -p "$1"', path);
  // The folder itself stays, because a kubelet cannot unmount a volume whose source is gone.
  node.defer(() => node.sh('find "$1" -ignore_readdir_race -type f -delete', path));
  const here = { key: "kubernetes.io/hostname", operator: "In", values: [node.name] };
  const nodeAffinity = { required: { nodeSelectorTerms: [{ matchExpressions: [here] }] } };
  await bindVolume(node, name, { local: { path }, nodeAffinity });
  return name;
}

/** Creates a PersistentVolume with these fields of its spec, and a claim of the same name, and waits until they are bound. */
export async function bindVolume(node: TestNode, name: string, fields: PlainObject): Promise<void> {
  const claims = `/api/v1/namespaces/${node.namespace}/persistentvolumeclaims`;
  const spec: PlainObject = {
    storageClassName: "",
    accessModes: ["ReadWriteOnce"],
    capacity: { storage: "8Mi" },
    ...fields,
  };
  await node.create("/api/v1/persistentvolumes", { metadata: { name }, spec });
  const untilPhase = (object: string, phase: string): Promise<unknown> =>
    eventually(`${object} is ${phase}`, async () =>
      expect(await node.api.get(object)).to.have.nested.property("status.phase", phase),
    );
  // A claim that comes before its volume is Available waits for the controller's next full pass, 15 s later.
  await untilPhase(`/api/v1/persistentvolumes/${name}`, "Available");
  const { storageClassName, accessModes, volumeMode, capacity } = spec;
  await node.create(claims, {
    metadata: { name },
    spec: { storageClassName, accessModes, volumeMode, volumeName: name, resources: { requests: capacity } },
  });
  await untilPhase(`${claims}/${name}`, "Bound");
}
