import { parse, stringify } from "yaml";
import { InputError } from "../base/errors.js";
import { mergePatch, type PlainObject } from "../base/objects.js";
import { MEMORY } from "./memory.js";
import type { NodeShell } from "./node-shell.js";
import { rememberHeaders } from "../kube/secrets.js";
import type { KubeletSettings } from "./settings.js";

export const CONFIG_FILE = "/var/lib/kubelet/config.yaml";
export const ENVIRONMENT_FILE = "/etc/default/kubelet";
export const KUBEADM_FLAGS_FILE = "/var/lib/kubelet/kubeadm-flags.env";

/** With one of these, a kubelet may reach its runtime or the API server, or be reached, only while its spec runs. */
const REROUTING_FLAG = "--(container-runtime-endpoint|kubeconfig|cert-dir|cloud-provider|hostname-override|node-ip)=";

/** A script that prints those of them that the node did not boot with. */
export const PRINT_REROUTING_FLAGS = `[ ! -d ${MEMORY} ] ||
  for flag in $(grep -oE -e '${REROUTING_FLAG}[^ "]*' ${ENVIRONMENT_FILE}); do
    grep -qF -e "$flag" ${MEMORY}/kubelet || printf '%s ' "$flag"
  done`;

const READ_BASELINE = `
  if [ ! -d ${MEMORY} ]; then
    mkdir -p ${MEMORY}.draft
    touch ${ENVIRONMENT_FILE} ${MEMORY}.draft/added
    cp ${CONFIG_FILE} ${ENVIRONMENT_FILE} ${MEMORY}.draft
    mv ${MEMORY}.draft ${MEMORY}
  fi
  cat ${MEMORY}/kubelet; echo; echo ${MEMORY}; cat ${MEMORY}/config.yaml`;

/** The node's own files that the settings' files stand in place of. */
const REPLACED = `${MEMORY}/replaced`;
const SET_ASIDE = `for file; do [ ! -f "$file" ] || cp -a --parents "$file" ${REPLACED}; done`;
const PUT_BACK = `for file; do if [ -f "${REPLACED}$file" ]; then cp -a "${REPLACED}$file" "$file"; else rm -f "$file"; fi; done`;

const PREPARE = `
  small_disk=$1; keep_state=$2; added=$3; root=/var/lib/kubelet
  mounted=false; [ "$(findmnt --noheadings --output SOURCE --mountpoint $root)" != small-disk ] || mounted=true
  if $mounted && ! $small_disk; then umount --recursive $root; fi
  if $small_disk && ! $mounted; then
    mkdir -p /run/small-disk
    mount -t tmpfs -o size=64m,nr_inodes=2000 small-disk /run/small-disk
    cp -a $root/. /run/small-disk
    mount --bind /run/small-disk $root
    mount --make-private $root && mount --make-shared $root
    umount /run/small-disk
  fi
  $keep_state || rm -f $root/cpu_manager_state $root/memory_manager_state
  xargs --no-run-if-empty --delimiter='\\n' sh -ec '${PUT_BACK}' - <${MEMORY}/added
  rm -rf ${REPLACED}; mkdir ${REPLACED}
  printf %s "$added" | xargs --no-run-if-empty --delimiter='\\n' sh -ec '${SET_ASIDE}' -
  printf %s "$added" >${MEMORY}/added`;

/** The kubelet's files as the node booted with them. */
export interface Baseline {
  config: PlainObject;
  environment: string;
}

export async function readBaseline(shell: NodeShell): Promise<Baseline> {
  const [environment = "", config = ""] = (await shell.sh(READ_BASELINE)).split(`\n${MEMORY}\n`);
  return { environment, config: parse(config) as PlainObject };
}

function assertOneWord(text: string): string {
  if (!/[\s"'\\]/.test(text)) return text;
  throw new InputError(
    `the kubelet setting ${JSON.stringify(text)} has a space, a quote or a backslash`,
    "Write each flag as one word: --name=value.",
  );
}

/** The image's own extra flags stay, ahead of the new ones. */
function environmentFile(baseline: string, { flags = [], env = {} }: KubeletSettings): string {
  const extraArgs = /^KUBELET_EXTRA_ARGS="?(.*?)"?$/m;
  const own = extraArgs.exec(baseline)?.[1] ?? "";
  const variables = Object.entries(env).map(([name, value]) => assertOneWord(`${name}=${value}`));
  const allFlags = [own, ...flags.map(assertOneWord)].join(" ").trim();
  return [baseline.replace(extraArgs, "").trim(), ...variables, `KUBELET_EXTRA_ARGS=${allFlags}`, ""].join("\n");
}

/** Writes the settings over the baseline, undoing any earlier ones. The kubelet must be stopped. */
export async function writeSettings(
  shell: NodeShell,
  baseline: Baseline,
  settings: KubeletSettings,
  keepState: boolean,
): Promise<void> {
  const files = settings.files ?? {};
  rememberHeaders(baseline.config);
  rememberHeaders(settings.kubelet, settings.flags);
  await shell.sh(PREPARE, String(settings.smallDisk ?? false), String(keepState), Object.keys(files).join("\n"));
  const all = {
    // The kubelet reads YAML 1.1, in which a bare `on` or `no` is a boolean.
    [CONFIG_FILE]: stringify(mergePatch(baseline.config, settings.kubelet ?? {}), { version: "1.1" }),
    [ENVIRONMENT_FILE]: environmentFile(baseline.environment, settings),
    ...files,
  };
  for (const [path, content] of Object.entries(all)) await shell.writeFile(path, content);
}
