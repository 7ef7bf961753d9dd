import { check, expect, pods, relayRuntime, requiring, useNode } from "nodeproof";
import { checkSeen, inspect } from "../support/inspect.js";
import { RUNTIME, SMOKE } from "../support/labels.js";

/** As the documentation of procMount lists them. */
const MASKED = [
  ...["/proc/asound", "/proc/acpi", "/proc/kcore", "/proc/keys", "/proc/latency_stats", "/proc/timer_list"],
  ...["/proc/timer_stats", "/proc/sched_debug", "/proc/scsi", "/sys/firmware", "/sys/devices/virtual/powercap"],
];
const READ_ONLY = ["/proc/bus", "/proc/fs", "/proc/irq", "/proc/sys", "/proc/sysrq-trigger"];

/** The devices that the OCI runtime specification gives every container. */
const DEVICES = ["full", "null", "random", "tty", "urandom", "zero"];

/** Prints "safe" for the paths that have such a mount, and names the others. Which of them exist depends on the kernel. */
function states(paths: string[], mount: string): string {
  return `for path in ${paths.join(" ")}; do [ ! -e $path ] || { grep -q " $path ${mount}" /proc/mounts && echo safe || echo $path; }; done | sort -u | xargs`;
}

describe("SecurityContext", () => {
  const node = useNode({ ...RUNTIME, access: "pods" });

  requiring(SMOKE).it(
    "masks the kernel's sensitive files in /proc and /sys, and makes its settings read-only",
    async () => {
      const commands = { masked: states(MASKED, ""), "read-only": states(READ_ONLY, "proc ro") };

      checkSeen((await inspect(node, commands)).seen, { masked: "safe", "read-only": "safe" });
    },
  );

  requiring({ access: "exclusive", labels: ["Disruptive"] }).it(
    "names every sensitive path to the runtime, whether or not this kernel has it",
    async () => {
      const requests: Buffer[] = [];
      const rewrite = (method: string, request: Buffer): Buffer => {
        if (method === "CreateContainer") requests.push(request);
        return request;
      };
      await relayRuntime(node, { rewrite });
      await node.run(pods.idle());
      expect(requests, "the requests to create a container").to.not.have.lengthOf(0);

      // In protobuf a short text follows one byte with its length.
      const isNamed = (path: string): boolean =>
        requests.every((it) => it.includes(String.fromCharCode(path.length) + path));
      const left = [...MASKED, ...READ_ONLY].filter((path) => !isNamed(path));
      check("the paths that are left out", left.join(" "), (it) => it.to.equal(""));
    },
  );

  it("gives a container that is not privileged no device beyond the standard ones", async () => {
    const commands = { devices: "find /dev -maxdepth 1 '(' -type c -o -type b ')' | cut -d/ -f3 | sort | xargs" };

    checkSeen((await inspect(node, commands)).seen, { devices: DEVICES.join(" ") });
  });
});
