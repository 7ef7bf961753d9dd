import { setUpHost } from "../host/setup.js";
import type { Verdict } from "../model/verdict.js";

export async function setup(signal: AbortSignal): Promise<Verdict> {
  let installed = false;
  await setUpHost((text) => {
    installed = true;
    console.log(text);
  }, signal);
  console.log(installed ? "set-up is complete" : "nothing is missing");
  return "ok";
}
