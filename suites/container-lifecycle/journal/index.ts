export * from "./containers.js";
export * from "./journal.js";
export * from "./journaled-pod.js";
export * from "./kinds.js";
export { headerValues, PORT, RECORD } from "./server.js";
export { awaitWord, OUTLIVE } from "./shell.js";
