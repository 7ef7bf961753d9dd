export { type StaticPod, writeStaticPod } from "nodeproof";
