export { type Witness, GRACE_SECONDS, checkGrace, WITNESS_SCRIPT, witness } from "nodeproof";
