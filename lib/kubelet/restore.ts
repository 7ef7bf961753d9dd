import type { PlainObject } from "../base/objects.js";
import type { NodeObject } from "../kube/objects.js";
import { undoReboot } from "./boot.js";
import type { KubeletControl } from "./control.js";
import { FORMER_NODE, REBOOTED } from "./memory.js";
import { PRINT_REROUTING_FLAGS } from "./node-files.js";
import { patchBack, replaceNode } from "./node-object.js";
import type { NodeShell } from "./node-shell.js";
import { PRINT_GIVEN } from "./programs.js";
import type { KubeletSettings } from "./settings.js";

const READ = `${PRINT_REROUTING_FLAGS}
  ${PRINT_GIVEN}
  [ ! -e ${REBOOTED} ] || printf ${REBOOTED}; echo
  [ ! -e ${FORMER_NODE} ] || cat ${FORMER_NODE}`;

/**
 * Undoes what keeps a kubelet from working without the spec that changed it: a relay, other credentials, a reboot,
 * another binary, and changes to the Node. It goes by the node's own memory, which it clears last, so any process may finish the work.
 * If that took a restart of the kubelet, which then has these settings, it returns the kubelet's /configz.
 */
export async function restoreNode(
  { shell, control }: { shell: NodeShell; control: KubeletControl },
  settings: KubeletSettings = {},
  programs: string[] = [],
): Promise<PlainObject | undefined> {
  const { api, name } = control.endpoints;
  const [marks = "", remembered] = (await shell.sh(READ)).split("\n");
  if (!marks && !remembered) return undefined;
  const path = `/api/v1/nodes/${name}`;
  const former = remembered ? (JSON.parse(remembered) as NodeObject) : undefined;
  const now = former && (await api.find<NodeObject>(path));
  const isAnother = former !== undefined && now?.metadata?.uid !== former.metadata?.uid;
  const needsRestart = marks !== "" || isAnother;

  if (needsRestart) await control.service.stop();
  if (marks.includes(REBOOTED)) await undoReboot(shell);
  if (isAnother) await replaceNode(api, former);
  else if (now && former) await api.patch(path, patchBack(now, former));
  const effective = needsRestart ? await control.apply(settings, {}, programs) : undefined;
  await shell.sh('rm -f "$@"', REBOOTED, FORMER_NODE);
  return effective;
}
