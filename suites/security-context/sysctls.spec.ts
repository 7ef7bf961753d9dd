import { expect, pods, requiring, useNode, type Pod, type PodSpec } from "nodeproof";
import { CONFORMANCE, RUNTIME } from "../support/labels.js";
import { checkSeen, inspect, type Readings } from "../support/inspect.js";
import { expectRefused, refusalOf } from "../support/starts.js";

/** The safe set, by the releases that have each. No value is the kernel's default. */
const SAFE: Record<string, Readings> = {
  "*": {
    "kernel.shm_rmid_forced": "1",
    "net.ipv4.ip_local_port_range": "20000 30000",
    "net.ipv4.tcp_syncookies": "2",
  },
  ">=1.18": { "net.ipv4.ping_group_range": "100 200" },
  ">=1.22": { "net.ipv4.ip_unprivileged_port_start": "81" },
  ">=1.27": { "net.ipv4.ip_local_reserved_ports": "20001-20005" },
  ">=1.29": {
    "net.ipv4.tcp_keepalive_time": "601",
    "net.ipv4.tcp_fin_timeout": "31",
    "net.ipv4.tcp_keepalive_intvl": "32",
    "net.ipv4.tcp_keepalive_probes": "4",
  },
  ">=1.32": { "net.ipv4.tcp_rmem": "4096 87000 2000000", "net.ipv4.tcp_wmem": "4096 17000 2000000" },
};

function withSysctls(values: Readings): Partial<PodSpec> {
  return { securityContext: { sysctls: Object.entries(values).map(([name, value]) => ({ name, value })) } };
}

function podWith(values: Readings, spec: Partial<PodSpec> = {}): Pod {
  return pods.idle({ spec: { ...withSysctls(values), ...spec } });
}

function readingsFor(values: Readings): Readings {
  return Object.fromEntries(Object.keys(values).map((name) => [name, `xargs </proc/sys/${name.replaceAll(".", "/")}`]));
}

describe("SecurityContext", () => {
  const node = useNode({ ...RUNTIME, access: "pods" });

  async function checkApplied(values: Readings): Promise<void> {
    checkSeen((await inspect(node, readingsFor(values), { spec: withSysctls(values) })).seen, values);
  }

  requiring(CONFORMANCE).it("applies each safe sysctl to its pod, and to no other", async () => {
    const groups = Object.entries(SAFE).filter(([versions]) => node.version.is(versions));
    const values = Object.fromEntries(groups.flatMap(([, group]) => Object.entries(group)));
    await checkApplied(values);
    const { main } = await inspect(node, readingsFor(values));

    // A node may have one of these values as its own, but hardly this range.
    expect(main["net.ipv4.ip_local_port_range"], "the ports of another pod")
      .to.match(/^\d+ \d+$/)
      .and.to.not.equal(values["net.ipv4.ip_local_port_range"]);
  });

  requiring({ ...CONFORMANCE, versions: ">=1.25" }).it("applies a sysctl whose name is written with slashes", () =>
    checkApplied({ "kernel/shm_rmid_forced": "1", "net/ipv4/ip_local_port_range": "20000 30000" }),
  );

  requiring(CONFORMANCE).it("refuses a pod with a malformed name of a sysctl, and names only that", async () => {
    const manifest = podWith({ "kernel.shm_rmid_forced": "1", "foo-": "1", "bar..": "1" });

    expect(await refusalOf(node.submit(manifest)))
      .to.match(/\b422\b.*"foo-".*"bar\.\."/s)
      .and.to.not.include('"kernel.shm_rmid_forced"');
  });

  // Pod Security's baseline would refuse these pods before the kubelet could.
  requiring({ ...CONFORMANCE, access: "host" }).it(
    "rejects a pod with an unsafe sysctl that the node does not allow",
    async () => {
      const { allowedUnsafeSysctls = [] } = (await node.configz()) as { allowedUnsafeSysctls?: string[] };
      const isAllowed = allowedUnsafeSysctls.some((name) => /^kernel[./]msg(mni|m?n?i?\*)$/.test(name));
      node.assume(!isAllowed, "allowedUnsafeSysctls without kernel.msgmni");
      const pod = await node.submit(podWith({ "kernel.msgmni": "1234" }));

      await expectRefused(pod, "main", "SysctlForbidden", /kernel\.msgmni/);
      expect((await pod.status()).phase).to.equal("Failed");
    },
  );

  for (const [field, name] of [
    ["hostNetwork", "net.ipv4.tcp_syncookies"],
    ["hostIPC", "kernel.shm_rmid_forced"],
  ] as const) {
    requiring({ access: "host" }).it(
      `refuses a sysctl of the namespace that ${field} shares with the node`,
      async () => {
        // With the node's own value, a pod that is let through changes nothing.
        const value = await node.sh('cat "/proc/sys/$1"', name.replaceAll(".", "/"));
        const submitted = node.submit(podWith({ [name]: value }, { [field]: true }));
        const refusal = await refusalOf(submitted);

        // Newer API servers refuse it themselves.
        if (refusal === "accepted")
          await expectRefused(await submitted, "main", "SysctlForbidden", /not allowed with host/);
        else expect(refusal).to.match(new RegExp(`\\b422\\b.*${name}.*${field}`));
      },
    );
  }

  requiring({
    access: "exclusive",
    kubelet: { allowedUnsafeSysctls: ["kernel.msg*", "net.core.somaxconn"] },
  }).it("applies the unsafe sysctls that allowedUnsafeSysctls names or matches, and no others", async () => {
    await checkApplied({ "kernel.msgmax": "4321", "kernel.msgmni": "1234", "net.core.somaxconn": "777" });
    const pod = await node.submit(podWith({ "kernel.shmmni": "1234" }));

    await expectRefused(pod, "main", "SysctlForbidden", /kernel\.shmmni/);
  });
});
