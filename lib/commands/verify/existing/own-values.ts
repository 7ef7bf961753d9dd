// A value that holds its node's own name or address, as `healthzBindAddress` often does, differs on every node.
import { escapeRegExp } from "../../../base/text.js";
import type { ListedNode } from "../../../providers/existing/nodes.js";

const STAND_IN = "(the node)";

/** Puts one word in place of this node's names and addresses, wherever a value has them. */
export function withoutOwn({ id, addresses }: ListedNode): (value: unknown) => unknown {
  const marks = [id, ...addresses].sort((a, b) => b.length - a.length).map(escapeRegExp);
  const own = new RegExp(`(?<![\\w.-])(${marks.join("|")})(?![\\w-]|\\.\\d)`, "g");
  const replaced = (value: unknown): unknown =>
    typeof value === "string" ? value.replace(own, STAND_IN) : Array.isArray(value) ? value.map(replaced) : value;
  return replaced;
}
