export { type SwitchedProbes, switchedProbes, PATIENT } from "nodeproof";
