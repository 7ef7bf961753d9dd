export { WITH_START } from "nodeproof";
