import type { TestNode } from "nodeproof";

export {
  uniqueName,
  nodeTime,
  capacityOf,
  allocatableOf,
  containersWith,
  untilContainersWith,
  processesOf,
} from "nodeproof";

export const nodeFolder = (node: TestNode): Promise<string> => node.scratchFolder();
