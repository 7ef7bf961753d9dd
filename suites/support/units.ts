export { KiB, MiB, secondsOf } from "nodeproof";
