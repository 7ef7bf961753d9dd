import { setUpHost } from "../providers/kind/engine/setup.js";
import type { Verdict } from "../model/verdict.js";
import { targetOfVersion } from "../providers/kind/target.js";
import { versionList } from "./options/values.js";

export async function setup({ kubernetes }: { kubernetes?: string }, signal: AbortSignal): Promise<Verdict> {
  const releases = versionList(kubernetes).map((version) => targetOfVersion(version, "auto").version);
  let installed = false;
  const say = (text: string): void => {
    installed = true;
    console.log(text);
  };
  await setUpHost(say, signal, releases.sort((a, b) => a.compare(b)).at(-1));
  console.log(installed ? "set-up is complete" : "nothing is missing");
  return "ok";
}
