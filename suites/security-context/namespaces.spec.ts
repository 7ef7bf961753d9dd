import { check, checkEach, expect, requiring, useNode, type PodSpec } from "nodeproof";
import { CONFORMANCE, RUNTIME } from "../support/labels.js";
import { checkSeen, inspect, type Readings, type Seen } from "../support/inspect.js";
import { EVERY_KIND } from "../support/container-kinds.js";

const NAMESPACES: Readings = Object.fromEntries(
  ["pid", "ipc", "net", "uts"].map((type) => [type, `readlink /proc/self/ns/${type}`]),
);

const HOST_FIELDS: [keyof PodSpec, string[]][] = [
  ["hostPID", ["pid"]],
  ["hostIPC", ["ipc"]],
  ["hostNetwork", ["net", "uts"]],
];

function countOf(seen: Seen, type: string): number {
  checkSeen(seen, { [type]: new RegExp(`^${type}:\\[\\d+\\]$`) });
  return new Set(Object.values(seen).map((readings) => readings[type])).size;
}

describe("SecurityContext", () => {
  const node = useNode({ ...RUNTIME, access: "pods" });

  // The kubelet turns each `$$` into `$`.
  const commands = { ...NAMESPACES, "its process id": "echo $$$$" };

  requiring(CONFORMANCE).it(
    "gives each container its own PID namespace, and the pod's IPC, network and UTS namespaces",
    async () => {
      // Only running containers, since the kernel reuses the number of a namespace that has ended.
      const { seen } = await inspect(node, commands, {
        kinds: ["sidecar", "main", "ephemeral"],
        others: { other: {} },
      });

      checkSeen(seen, { "its process id": "1" });
      check("the PID namespaces", countOf(seen, "pid"), (it) => it.to.equal(Object.keys(seen).length));
      checkEach(["ipc", "net", "uts"], (type) =>
        check(`the ${type} namespaces`, countOf(seen, type), (it) => it.to.equal(1)),
      );
    },
  );

  requiring(CONFORMANCE).it(
    "puts every kind of container in one PID namespace under shareProcessNamespace",
    async () => {
      const { seen } = await inspect(node, commands, { kinds: EVERY_KIND, spec: { shareProcessNamespace: true } });

      check("the PID namespaces", countOf(seen, "pid"), (it) => it.to.equal(1));
      // Process 1 is the sandbox's.
      checkSeen(seen, { "its process id": /^([2-9]|\d\d+)$/ });
    },
  );

  it("shares /dev/shm within a pod, and no namespace between two pods", async () => {
    const shared = { ...NAMESPACES, files: "ls /dev/shm; touch /dev/shm/mine" };
    const first = await inspect(node, shared, { kinds: ["init", "main"] });
    const second = await inspect(node, shared);

    expect([first.main.files, second.main.files], "the files that each pod finds").to.deep.equal(["mine", ""]);
    checkEach(Object.keys(NAMESPACES), (type) =>
      check(`the ${type} namespaces`, countOf({ first: first.main, second: second.main }, type), (it) =>
        it.to.equal(2),
      ),
    );
  });

  for (const [field, types] of HOST_FIELDS) {
    requiring({ access: "host" }).it(
      `shares the namespaces that ${field} names with the host, and no others`,
      async () => {
        const { seen } = await inspect(node, NAMESPACES, {
          kinds: ["init", "main", "ephemeral"],
          spec: { [field]: true },
        });

        for (const type of Object.keys(NAMESPACES)) {
          const ofHost = await node.sh('readlink "/proc/1/ns/$1"', type);
          checkEach(Object.entries(seen), ([container, readings]) =>
            check(`whether ${container} has the host's ${type} namespace`, readings[type] === ofHost, (it) =>
              it.to.equal(types.includes(type)),
            ),
          );
        }
      },
    );
  }
});
