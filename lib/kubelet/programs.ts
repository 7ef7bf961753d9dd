// Other programs in place of a node's own kubelet and runtime. They are bind mounts, so the node's own are never lost,
// and the unit with its metadata guard stays as it is.
import { HostError, KubeletError } from "../base/errors.js";
import { lastLines, nonEmptyLines } from "../base/text.js";
import { listedFlags } from "./help.js";
import { ENVIRONMENT_FILE, KUBEADM_FLAGS_FILE } from "./node-files.js";
import type { NodeShell } from "./node-shell.js";

/** Each folder in it holds programs by their names, and may hold containerd's config.toml. */
export const PROGRAMS_FOLDER = "/kind/programs";
/** The node itself remembers what is replaced, so that any process can restore it. */
const MEMORY = `${PROGRAMS_FOLDER}/.in-use`;
const RUNTIME_REFUSES = 3;
/** Begins the name of a folder with a binary that a spec has named. */
export const GIVEN = "given-";

/** A script that prints a word if such a binary is in place, or was when a process was killed. */
export const PRINT_GIVEN = `! ls -d ${PROGRAMS_FOLDER}/${GIVEN}* >/dev/null 2>&1 || printf 'replaced '`;

const USE = `
  keep_state=$1; shift; root=/var/lib/kubelet
  [ -d ${PROGRAMS_FOLDER} ] || exit 0
  mkdir -p ${MEMORY}; cd ${MEMORY}; touch mounts folders runtime
  [ "$(cat folders)" = "$*" ] || touch foreign-state
  echo "$*" >folders
  if ! $keep_state && [ -e foreign-state ]; then
    rm -rf $root/*_state $root/device-plugins/kubelet_internal_checkpoint $root/image_manager foreign-state
  fi

  while read -r target; do while umount --lazy "$target" 2>/dev/null; do :; done; done <mounts
  : >mounts; runtime=; lacks=/dev/null
  bind() { readlink -f "$2" >>mounts; mount --bind "$1" "$2"; }
  for folder; do for program in "$folder"/*; do
    [ -f "$program" ] || continue
    name=\${program##*/}
    if [ "$name" = config.toml ]; then target=/etc/containerd/config.toml
    else target=$(command -v "$name") || { target=/usr/local/bin/$name; cp "$program" "$target"; }; fi
    bind "$program" "$target"
    if [ "$name" = kubelet ]; then lacks=$folder/.lacks; else runtime="$runtime $program"; fi
  done; done

  if [ -s "$lacks" ]; then
    cat ${KUBEADM_FLAGS_FILE} >>${ENVIRONMENT_FILE}
    for flag in $(cat "$lacks"); do sed --in-place --regexp-extended "s/$flag=[^ \\"]*//g" ${ENVIRONMENT_FILE}; done
  fi
  if [ "$(cat runtime)" != "$runtime" ]; then
    echo unknown >runtime
    systemctl restart containerd || exit ${RUNTIME_REFUSES}
    ctr plugins list | awk '/cri/ && $NF == "error" { exit 1 }' || exit ${RUNTIME_REFUSES}
    echo "$runtime" >runtime
  fi
  $keep_state || case "$*" in *${GIVEN}*) ;; *) rm -rf ${PROGRAMS_FOLDER}/${GIVEN}* ;; esac`;

/**
 * Makes the node run the programs of these folders, of which a later one wins, and its own for the rest. The kubelet must
 * be stopped, and its settings written. Without `keepState`, no state file of another kubelet is left.
 */
export async function usePrograms(shell: NodeShell, folders: string[], keepState: boolean): Promise<void> {
  const { exitCode, stderr } = await shell.exec(["sh", "-ec", USE, "sh", String(keepState), ...folders]);
  if (exitCode === 0) return;
  if (exitCode !== RUNTIME_REFUSES)
    throw new HostError(`the programs of ${shell.name} cannot be replaced: ${lastLines(stderr, 3)}`);
  const journal = await shell.sh("journalctl --unit=containerd --output=cat --no-pager --lines=200");
  const said = journal.split("\n").findLast((line) => /^containerd: |failed to load plugin|level=fatal/.test(line));
  throw new KubeletError(`the runtime on ${shell.name} does not start: ${said ?? lastLines(journal, 3)}`);
}

/** A reboot has undone the mounts, and has started the node's own runtime. */
export async function useProgramsAgain(shell: NodeShell): Promise<void> {
  const folders = await shell.sh(`[ ! -e ${MEMORY}/folders ] || { : >${MEMORY}/runtime; cat ${MEMORY}/folders; }`);
  if (folders) await usePrograms(shell, folders.split(" "), true);
}

const RUNS_ANOTHER = `for name in kubelet containerd; do
    wanted=; for folder; do [ ! -e "$folder/$name" ] || wanted=$folder/$name; done
    [ -z "$wanted" ] || cmp --silent "$wanted" "/proc/$(systemctl show --property=MainPID --value "$name")/exe" || echo "$name"
  done`;

/** A unit may start its program from a path that is not the first in PATH, and the swap would then test nothing. */
export async function assertProgramsRun(shell: NodeShell, folders: string[]): Promise<void> {
  const [other] = folders.length === 0 ? [] : nonEmptyLines(await shell.sh(RUNS_ANOTHER, ...folders));
  if (other) throw new HostError(`the unit of ${other} on ${shell.name} does not run the program that PATH finds`);
}

/** Notes the flags that a folder's kubelet has dropped, which an upgrade by kubeadm takes off its command line too. */
export async function noteDroppedFlags(shell: NodeShell, folder: string): Promise<void> {
  const [own, other] = await Promise.all([listedFlags(shell), listedFlags(shell, `${folder}/kubelet`)]);
  const dropped = other.size === 0 ? [] : [...own].filter((flag) => !other.has(flag));
  await shell.writeFile(`${folder}/.lacks`, dropped.join("\n"));
}
