import { expect, pods, requiring, useNode } from "nodeproof";
import { EVERY_KIND } from "../support/container-kinds.js";
import { checkByContainer, checkSeen, inspect } from "../support/inspect.js";
import { CONFORMANCE, CONFORMANCE_SMOKE, RUNTIME } from "../support/labels.js";

const DENIED = /Operation not permitted|[Pp]ermission denied/;
const UNRESTRICTED = { restricted: false };

function field(name: string): string {
  return `awk '/^${name}:/ { print $2 }' /proc/self/status`;
}

/** Each changes only the container's own namespaces. */
const OPERATIONS = {
  mount: "mkdir /tmp/m && mount -t tmpfs none /tmp/m && echo done",
  network: "ip link set lo mtu 1400 && echo done",
  chown: "touch /tmp/f && chown 1001 /tmp/f && echo done",
  sysfs: "awk '$2 == \"/sys\" { print substr($4, 1, 2) }' /proc/mounts",
};

/**
 * busybox keeps the rights of a setuid file only for a few commands, such as ping. Without arguments that one ends at
 * once, and its ids can still be read while a parent that never waits leaves it unreaped.
 */
const EFFECTIVE_USER = `
  sh -c '(sleep 1; exec /setuid/ping) & echo $! >/tmp/pid; exec sleep 600' >/dev/null 2>&1 &
  until [ -s /tmp/pid ] && grep -q '^State:.Z' /proc/\`cat /tmp/pid\`/status; do sleep 0.2; done
  awk '/^Uid:/ { print $3 }' /proc/\`cat /tmp/pid\`/status`;

/** The capabilities that the baseline level of Pod Security lets a container add, each with its bit. */
const BASELINE = {
  ...{ CHOWN: 0n, DAC_OVERRIDE: 1n, FOWNER: 3n, FSETID: 4n, KILL: 5n, SETGID: 6n, SETUID: 7n, SETPCAP: 8n },
  ...{ NET_BIND_SERVICE: 10n, SYS_CHROOT: 18n, MKNOD: 27n, AUDIT_WRITE: 29n, SETFCAP: 31n },
};
const NET_RAW = 13n;

const ESCALATIONS = [
  ["lets a setuid program become root when allowPrivilegeEscalation is not set", undefined],
  ["lets a setuid program become root when allowPrivilegeEscalation is true", true],
  ["keeps a setuid program from becoming root when allowPrivilegeEscalation is false", false],
] as const;

describe("SecurityContext", () => {
  const node = useNode({ ...RUNTIME, access: "pods" });

  const writes = { root: "touch /tmp/file && echo done", volume: "touch /data/file && echo done" };

  requiring(CONFORMANCE).it(
    "lets every kind of container write only to its volumes under readOnlyRootFilesystem",
    async () => {
      const container = { securityContext: { readOnlyRootFilesystem: true } };
      const { seen } = await inspect(node, writes, { kinds: EVERY_KIND, volumes: { data: {} }, container });

      checkSeen(seen, { root: /Read-only file system/, volume: "done" });
    },
  );

  requiring(CONFORMANCE).it(
    "lets a container write to its root when readOnlyRootFilesystem is false or not set",
    async () => {
      const others = { explicit: { securityContext: { readOnlyRootFilesystem: false } } };

      checkSeen((await inspect(node, writes, { volumes: { data: {} }, others })).seen, {
        root: "done",
        volume: "done",
      });
    },
  );

  for (const [title, allowPrivilegeEscalation] of ESCALATIONS) {
    requiring(CONFORMANCE).it(title, async () => {
      const install = pods.container("install", {
        script: "cp /bin/busybox /setuid/ping && chmod 4755 /setuid/ping",
        volumeMounts: [{ name: "setuid", mountPath: "/setuid" }],
      });
      const commands = { "the effective user": EFFECTIVE_USER, no_new_privs: field("NoNewPrivs") };
      const { seen } = await inspect(node, commands, {
        // The kubelet's own disk may be mounted nosuid.
        volumes: { setuid: { emptyDir: { medium: "Memory" } } },
        container: { securityContext: { runAsUser: 1001, allowPrivilegeEscalation } },
        spec: { initContainers: [install] },
        ...UNRESTRICTED,
      });

      const isAllowed = allowPrivilegeEscalation ?? true;
      checkSeen(seen, { "the effective user": isAllowed ? "0" : "1001", no_new_privs: isAllowed ? "0" : "1" });
    });
  }

  requiring(CONFORMANCE_SMOKE).it("denies root the privileged operations when privileged is false", async () => {
    const container = { securityContext: { privileged: false } };
    const { seen } = await inspect(node, OPERATIONS, { container, ...UNRESTRICTED });

    checkSeen(seen, { mount: DENIED, network: DENIED, chown: "done", sysfs: "ro" });
  });

  requiring({ ...CONFORMANCE, access: "host" }).it(
    "allows the privileged operations only to the privileged container of a pod",
    async () => {
      const others = { privileged: { securityContext: { privileged: true } } };

      checkByContainer((await inspect(node, OPERATIONS, { others })).seen, {
        main: { mount: DENIED, network: DENIED },
        privileged: { mount: "done", network: "done" },
      });
    },
  );

  it("leaves every kind of container only the capability that it adds after dropping all", async () => {
    const container = { securityContext: { capabilities: { drop: ["ALL"], add: ["NET_BIND_SERVICE"] } } };
    const commands = { bounding: field("CapBnd"), effective: field("CapEff") };
    const { seen } = await inspect(node, commands, { kinds: EVERY_KIND, container });

    // It is bit 10, and a user other than root does not hold it.
    checkSeen(seen, { bounding: "0000000000000400", effective: "0000000000000000" });
  });

  requiring({ access: "host" }).it("adds and drops single capabilities of root", async () => {
    const container = { securityContext: { capabilities: { add: ["NET_ADMIN"], drop: ["CHOWN"] } } };

    checkSeen((await inspect(node, OPERATIONS, { container })).seen, { mount: DENIED, network: "done", chown: DENIED });
  });

  it("gives root no capability beyond the runtimes' defaults, and all of the baseline level when they are added", async () => {
    const capabilities = { drop: ["ALL"], add: Object.keys(BASELINE) };
    const others = { added: { securityContext: { capabilities } } };
    const { main, seen } = await inspect(node, { bounding: field("CapBnd") }, { others, ...UNRESTRICTED });
    const baseline = Object.values(BASELINE).reduce((mask, bit) => mask | (1n << bit), 0n);

    expect(BigInt(`0x${main.bounding}`) & ~(baseline | (1n << NET_RAW)), "the further capabilities").to.equal(0n);
    checkByContainer(seen, { added: { bounding: baseline.toString(16).padStart(16, "0") } });
  });
});
