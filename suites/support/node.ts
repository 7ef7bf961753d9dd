export {
  uniqueName,
  nodeTime,
  capacityOf,
  allocatableOf,
  containersWith,
  untilContainersWith,
  processesOf,
} from "nodeproof";
export { nodeFolder } from "./node-folder.js";
