import type { PlainObject } from "../../base/objects.js";
import { valueAt } from "../paths.js";
import { argsByName } from "./extra-args.js";
import { normalFlag, typedValue } from "../facts/flags.js";
import { withNodePatch } from "./edit.js";
import { FLAGS_PATH, type SimulatedNode } from "./nodes.js";
import { fieldsHidingConfigz, type Overrides } from "../overrides.js";

const FIELD_OF_FLAG = new Map([
  ["address", "address"],
  ["enable-server", "enableServer"],
  ["enable-debugging-handlers", "enableDebuggingHandlers"],
]);
const SAME_NAME = "a Node must have the name of its container";
const NAME = "nodeRegistration.name";

function whyUnreachable(flag: string, text: string): string | undefined {
  if (flag === "hostname-override") return SAME_NAME;
  const field = FIELD_OF_FLAG.get(flag);
  return (
    field && fieldsHidingConfigz({ [field]: typedValue(text, field === "address" ? "string" : "bool") }).get(field)
  );
}

/** What in a node's InitConfiguration or JoinConfiguration would hide its kubelet: its name, and flags as --NAME. */
export function hidingRegistration({ documents, registration }: SimulatedNode): Overrides {
  const document = documents.get(registration);
  const flags = valueAt(document, FLAGS_PATH);
  const overrides: Overrides = new Map(valueAt(document, NAME.split(".")) ? [[NAME, SAME_NAME]] : []);
  for (const [flag, text] of Object.entries(argsByName(flags))) {
    const reason = whyUnreachable(normalFlag(flag), String(text));
    if (reason) overrides.set(`--${flag}`, reason);
  }
  return overrides;
}

/** A copy of a kind config in which no node's registration hides its kubelet. */
export function withReachableNodes(config: PlainObject, nodes: SimulatedNode[]): PlainObject {
  return nodes.reduce((edited, node, index) => {
    const names = [...hidingRegistration(node).keys()];
    if (names.length === 0) return edited;
    const flags = names.filter((name) => name !== NAME).map((name): [string, null] => [name.slice(2), null]);
    // kind reads a mapping of flags for every kubeadm API, as long as the patch names none.
    const nodeRegistration = { name: null, kubeletExtraArgs: Object.fromEntries(flags) };
    return withNodePatch(edited, index, { kind: node.registration, nodeRegistration });
  }, config);
}
