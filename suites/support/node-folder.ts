import { uniqueName, type TestNode } from "nodeproof";

const SPENT_FOLDERS = "/var/lib/nodeproof-spent";

/** A folder on the node that outlives pods, but not the spec. */
export async function nodeFolder(node: TestNode): Promise<string> {
  const path = `/var/lib/${uniqueName("nodeproof")}`;
  // Pods may still be writing in it when the spec ends, so it is only set aside then, for a later spec to remove.
  node.defer(() => node.sh('mv "$1" "$2"', path, SPENT_FOLDERS));
  await node.sh('rm -rf "$2"; mkdir "$1" "$2"', path, SPENT_FOLDERS);
  return path;
}
