import { readFileSync } from "node:fs";
import { fixturePath } from "../../base/paths.js";

/** The volume that holds a pod's journal, which is mounted under the same name. */
export const JOURNAL_VOLUME = "journal";

const SCRIPT = "/tmp/container.sh";
let common: string | undefined;

/** The script of every journaled container, with a plan. Comments are left out, since each status update carries it. */
export function scriptWith(plan: string): string {
  common ??= readFileSync(fixturePath("journal/container.sh"), "utf8").replace(/^ *(#.*)?\n|^ +/gm, "");
  return `${common}${plan}\n"$@"\n`;
}

/** The kubelet replaces $(NAME) and $$ in the command of a container or of a probe. */
export function unexpanded(text: string): string {
  return text.replace(/\$(?=[$(])/g, "$$$$");
}

/** The command of a container with this plan. It leaves the script where hooks and probes find it. */
export function mainCommand(plan: string): string[] {
  return ["sh", "-c", `printf %s "$0" >${SCRIPT}; . ${SCRIPT}`, unexpanded(scriptWith(plan)), "main"];
}

/** A command that calls a function of the container's script. A hook may come before that script has begun. */
export function commandInside(...call: string[]): string[] {
  return ["sh", "-c", `until [ -s /tmp/instance ]; do sleep 0.05; done; . ${SCRIPT}`, "sh", "inside", ...call];
}
