import type { NodeShell } from "../../kubelet/node-shell.js";
import { allows, type Access } from "../../model/access.js";
import { isOwn, type NodeAccess, type OwnNode } from "../../providers/provider.js";
import { UnmetPremise } from "./failures.js";

/** A call beyond a spec's access is the spec's own error. */
export function assertAccess(declared: Access, needed: Access, what: string): void {
  if (allows(declared, needed)) return;
  throw new Error(`${what} needs \`access: "${needed}"\` in useNode(), and the spec declares "${declared}"`);
}

/** Hands a spec the parts of its node that its access allows. */
export class Grant {
  readonly access: Access;
  readonly node: NodeAccess;

  constructor(access: Access, node: NodeAccess) {
    this.access = access;
    this.node = node;
  }

  shell(what: string): NodeShell {
    assertAccess(this.access, "host", what);
    const { shell, whyNoShell = "it has no room for a privileged pod" } = this.node;
    if (!shell) throw new UnmetPremise(`needs a shell on the node, and has none: ${whyNoShell}`, "cluster");
    return shell;
  }

  ownNode(what: string): OwnNode {
    assertAccess(this.access, "exclusive", what);
    if (!isOwn(this.node)) throw new Error(`${what} works only on a cluster that nodeproof has created`);
    return this.node;
  }
}
