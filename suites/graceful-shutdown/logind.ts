import { eventually, expect, type Requirements, type TestNode } from "nodeproof";

const UNIT = "nodeproof-logind";
const PROGRAM = "/lib/systemd/systemd-logind";

/** It reacts to no key, lid or idleness, and opens no terminal. With this delay the kubelet need not reconfigure it. */
const CONFIG = `[Login]
InhibitDelayMaxSec=600
NAutoVTs=0
ReserveVT=0
HandlePowerKey=ignore
HandleRebootKey=ignore
HandleSuspendKey=ignore
HandleHibernateKey=ignore
HandleLidSwitch=ignore
IdleAction=ignore
`;

/** A node is a privileged container, so its logind gets no device, no capability and no write access to /sys or /proc/sys. */
const START = `
  systemctl start dbus.socket dbus.service
  systemctl stop ${UNIT} 2>/dev/null || true
  rm -f /run/systemd/inhibit/*
  systemd-run --quiet --collect --unit=${UNIT} --service-type=notify --property=PrivateDevices=yes \\
    --property=CapabilityBoundingSet= --property=NoNewPrivileges=yes --property=ProtectKernelTunables=yes ${PROGRAM}`;

const MANAGER = ["/org/freedesktop/login1", "org.freedesktop.login1.Manager"];

export const WITH_LOGIND: Requirements = {
  versions: ">=1.21",
  needs: { programs: ["dbus-daemon", PROGRAM] },
  labels: ["GracefulNodeShutdown", "Disruptive"],
};

/** The kubelet's locks, each as what it inhibits and how. */
export async function kubeletLocks(node: TestNode): Promise<string[]> {
  const answer = await node.sh('busctl --json=short call org.freedesktop.login1 "$@" ListInhibitors', ...MANAGER);
  const [locks] = (JSON.parse(answer) as { data: [string[][]] }).data;
  return locks.filter(([, who]) => who === "kubelet").map(([what, , , mode]) => `${what} ${mode}`);
}

function untilLocked(node: TestNode): Promise<unknown> {
  return eventually("the kubelet delays a shutdown", async () =>
    expect(await kubeletLocks(node)).to.deep.equal(["shutdown delay"]),
  );
}

/**
 * Only sends the signal that comes before a shutdown, or that cancels one, and returns the node's time just before it.
 * Nothing asks for a shutdown, so none follows.
 */
export async function announceShutdown(node: TestNode, isComing = true): Promise<number> {
  const script = 'date +%s.%3N; busctl emit "$1" "$2" PrepareForShutdown b "$3"';
  return Number(await node.sh(script, ...MANAGER, String(isComing)));
}

/** Starts a confined logind for one spec, and restarts the kubelet with these fields. */
export async function watchForShutdown(node: TestNode, kubelet: Record<string, unknown>): Promise<void> {
  await node.writeFile("/run/systemd/logind.conf.d/nodeproof.conf", CONFIG);
  node.defer(async () => {
    await node.sh(`systemctl stop ${UNIT} || true`);
    // A kubelet that was told of a shutdown keeps its node NotReady.
    await node.kubelet.reconfigure({});
    await node.sh("rm -f /var/lib/kubelet/graceful_node_shutdown_state");
  });
  await node.sh(START);
  await node.kubelet.reconfigure({ kubelet });
  await untilLocked(node);
}
