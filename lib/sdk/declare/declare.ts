import type { Requirements } from "./requirements.js";
import { runningSpec, sharedState } from "./shared-state.js";
import type { TestNode } from "../handles/test-node.js";

function declareOn(owner: object, requirements: Requirements): void {
  sharedState.requirements.set(owner, [...(sharedState.requirements.get(owner) ?? []), requirements]);
}

/** Declares what the specs of this describe block need. The result stands for the node of whichever spec is running. */
export function useNode(requirements: Requirements = {}): TestNode {
  const suite = sharedState.openSuite?.();
  if (!suite && sharedState.isLoadedByNodeproof) throw new Error("useNode() belongs inside a describe block");
  if (!suite) {
    const message = "this spec needs a cluster: run it with `npx nodeproof run --spec FILE`, and not with mocha";
    throw Object.assign(new Error(message), { stack: message });
  }
  declareOn(suite, requirements);
  return new Proxy({} as TestNode, {
    get(_target, property): unknown {
      const { node } = runningSpec(`node.${String(property)}`);
      const value: unknown = Reflect.get(node, property);
      return typeof value === "function" ? value.bind(node) : value;
    },
  });
}

/** Declares one spec that needs more than its describe block: `requiring({ versions: ">=1.26" }).it(...)`. */
export function requiring(requirements: Requirements): { it: (title: string, body: () => unknown) => void } {
  return { it: (title, body) => declareOn(it(title, body), requirements) };
}
