import { eventually, expect, pods, uniqueName, type TestNode } from "nodeproof";
import { refusalOf } from "./starts.js";

export function runtimeClasses(node: TestNode): string {
  return `/apis/node.k8s.io/${node.version.is(">=1.20") ? "v1" : "v1beta1"}/runtimeclasses`;
}

/** What the API server says to a pod of this class, or "accepted". */
export function admissionOf(node: TestNode, runtimeClassName: string): Promise<string> {
  const manifest = node.prepare(pods.idle({ spec: { runtimeClassName } }));
  return refusalOf(node.api.create(`/api/v1/namespaces/${node.namespace}/pods?dryRun=All`, manifest));
}

/** Returns its name once the API server's admission knows it. */
export async function createClass(node: TestNode, handler: string, fields: object = {}): Promise<string> {
  const name = uniqueName("nodeproof");
  await node.create(runtimeClasses(node), { metadata: { name }, handler, ...fields });
  await eventually("pods may use the class", async () => expect(await admissionOf(node, name)).to.equal("accepted"));
  return name;
}
