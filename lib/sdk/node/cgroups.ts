import { AssertionError } from "chai";
import { CGROUP_FILES, parseCgroup, type Cgroup } from "../../parse/cgroup.js";
import { present } from "../checks/present.js";
import { runningSpec } from "../declare/shared-state.js";
import type { TestNode } from "../handles/test-node.js";
import type { TestPod } from "../handles/test-pod.js";
import { OTHER_CONTAINERS } from "../premises/pod-premises.js";
import { eventually } from "../waits/waits.js";

/** A pod's quality of service, as in its status. */
export type QosClass = "Guaranteed" | "Burstable" | "BestEffort";

const QOS_CLASSES: QosClass[] = ["Guaranteed", "Burstable", "BestEffort"];
const END = "cgroup end\n";

/** Only builtins, so that it is quick under a small CPU limit and needs no tool of the node's. */
const PRINT_FUNCTION = `print_cgroup() {
  for name in ${CGROUP_FILES.join(" ")}; do
    file=/sys/fs/cgroup/\${name%%.*}$1/$name
    if [ -e /sys/fs/cgroup/cgroup.controllers ]; then file=/sys/fs/cgroup$1/$name; fi
    if [ -r "$file" ] && read -r value <"$file"; then echo "cgroup $name $value"; fi
  done
  echo cgroup end
}`;

/** A script that makes a container log its own cgroup, for `loggedCgroup`. */
export const PRINT_CGROUP: string = `${PRINT_FUNCTION}
own=
if [ -e /sys/fs/cgroup/cgroup.controllers ]; then
  while read -r line; do case $line in 0::*) own=\${line#0::} ;; esac; done </proc/self/cgroup
fi
print_cgroup "$own"`;

/** The files of each cgroup that was printed to its end. */
function printedIn(text: string): Map<string, string>[] {
  const filesIn = (block: string): Map<string, string> =>
    new Map([...block.matchAll(/^cgroup (\S+) (.*)$/gm)].map(([, name = "", value = ""]) => [name, value]));
  return `${text}\n`.split(END).slice(0, -1).map(filesIn);
}

function lastIn(text: string, what: string): Cgroup {
  return parseCgroup(present(printedIn(text).at(-1), what));
}

/** A container's cgroup follows from its resources, and a pod's from those of all its containers. */
function relyOnSize(what: string, pod: TestPod, container?: string): void {
  const fields = container ? ["resources"] : ["resources", "overhead", ...OTHER_CONTAINERS];
  runningSpec(what).scope.premises.relyOn(pod.uid, fields, container);
}

/** The cgroup of a running container, read inside it. */
export async function containerCgroup(pod: TestPod, container?: string): Promise<Cgroup> {
  relyOnSize("containerCgroup()", pod, container ?? pod.firstContainer);
  return lastIn(await pod.sh(PRINT_CGROUP, container), `the cgroup in ${pod.name}`);
}

/** Waits for what `PRINT_CGROUP` last put into a container's log. It costs no exec, and the container may have ended. */
export function loggedCgroup(pod: TestPod, container?: string): Promise<Cgroup> {
  relyOnSize("loggedCgroup()", pod, container ?? pod.firstContainer);
  const what = `the cgroup of ${container ?? pod.name}`;
  return eventually(`${what} is in its log`, async () => lastIn(await pod.logs(container), what));
}

/** systemd names each slice after all its parents. */
function asSlices(names: string[]): string {
  const words = names.map((name) => name.replaceAll("-", "_"));
  return words.map((_, index) => `/${words.slice(0, index + 1).join("-")}.slice`).join("");
}

function namesIn(path: string): string[] {
  return path.split("/").filter(Boolean);
}

/** Reads cgroups by their names from the root on. Those that do not exist are undefined. */
async function readCgroups(node: TestNode, places: string[][]): Promise<(Cgroup | undefined)[]> {
  // Under both drivers, since the runtime may overrule the one in the kubelet's configuration.
  const paths = places.flatMap((names) => [asSlices(names), `/${names.join("/")}`]);
  const printed = printedIn(await node.sh(`${PRINT_FUNCTION}\nfor path; do print_cgroup "$path"; done`, ...paths));
  return places.map((_, index) => {
    const files = printed.slice(2 * index, 2 * index + 2).find(({ size }) => size > 0);
    try {
      return files && parseCgroup(files);
    } catch (cause) {
      // On v1 a cgroup is made and removed in one hierarchy after another, so `eventually` must be able to go on.
      throw new AssertionError(`${paths[2 * index + 1]} is incomplete: ${(cause as Error).message}`);
    }
  });
}

async function readBelowPods(node: TestNode, places: string[][]): Promise<(Cgroup | undefined)[]> {
  const { cgroupRoot } = await node.configz();
  const root = namesIn(typeof cgroupRoot === "string" ? cgroupRoot : "");
  return readCgroups(
    node,
    places.map((place) => [...root, "kubepods", ...place]),
  );
}

/** A cgroup by the name that a kubelet's config would give it, such as `/system`, under either driver. It needs `host` access. */
export async function nodeCgroup(node: TestNode, name: string): Promise<Cgroup> {
  const [found] = await readCgroups(node, [namesIn(name)]);
  return present(found, `the cgroup ${name}`);
}

/** Guaranteed pods are directly below the cgroup of all pods. */
function placeOf(qosClass: QosClass): string[] {
  return qosClass === "Guaranteed" ? [] : [qosClass.toLowerCase()];
}

/** A pod's own cgroup with the class that it is under, or undefined if it has none. It needs `host` access. */
export async function findPodCgroup(
  node: TestNode,
  pod: TestPod,
): Promise<(Cgroup & { qosClass: QosClass }) | undefined> {
  relyOnSize("podCgroup()", pod);
  const places = QOS_CLASSES.map((qosClass) => [...placeOf(qosClass), `pod${pod.uid}`]);
  const found = await readBelowPods(node, places);
  return QOS_CLASSES.map((qosClass, index) => found[index] && { ...found[index], qosClass }).find(Boolean);
}

/** Like `findPodCgroup`, and asserts that there is one. */
export async function podCgroup(node: TestNode, pod: TestPod): Promise<Cgroup & { qosClass: QosClass }> {
  return present(await findPodCgroup(node, pod), `the cgroup of ${pod.name}`);
}

/** The cgroup of a QoS class. That of Guaranteed holds all pods, and enforces what is allocatable. It needs `host` access. */
export async function qosCgroup(node: TestNode, qosClass: QosClass): Promise<Cgroup> {
  if (!QOS_CLASSES.includes(qosClass))
    throw new TypeError(`qosCgroup() needs one of ${QOS_CLASSES.join(", ")}, not ${JSON.stringify(qosClass)}`);
  const [found] = await readBelowPods(node, [placeOf(qosClass)]);
  return present(found, `the cgroup of the ${qosClass} class`);
}
