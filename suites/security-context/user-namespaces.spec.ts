import { check, eventually, expect, pods, requiring, uniqueName, useNode } from "nodeproof";
import { EVERY_KIND } from "../support/container-kinds.js";
import { checkByContainer, checkSeen, inspect, readingScript, readingsOf, type Readings } from "../support/inspect.js";
import { RUNTIME } from "../support/labels.js";
import { untilWarning } from "../support/starts.js";

const OWN_USERS = { hostUsers: false };
const MAPS = { users: "xargs </proc/self/uid_map", groups: "xargs </proc/self/gid_map" };
/** The host's own ids, and the least that a pod gets. */
const BLOCK = 65536;

interface Range {
  first: number;
  count: number;
}

/** Asserts that one range of the host's ids stands for a container's users and for its groups, from 0 on. */
function rangeIn({ users = "", groups }: Readings): Range {
  expect(users, "its map of users").to.match(/^0 \d+ \d+$/);
  expect(groups, "its map of groups").to.equal(users);
  const [, first = 0, count = 0] = users.split(" ").map(Number);
  expect(first, "the host's id of its root").to.be.at.least(BLOCK);
  return { first, count };
}

function expectApart(one: Range, other: Range): void {
  const [lower, upper] = one.first < other.first ? [one, other] : [other, one];
  expect(lower.first + lower.count, "the end of the lower range").to.be.at.most(upper.first);
}

describe("SecurityContext", () => {
  const node = useNode({
    versions: ">=1.30",
    access: "pods",
    gates: ["UserNamespacesSupport"],
    ...RUNTIME,
    needs: { features: { userNamespaces: true } },
  });

  it("gives all containers of a pod with hostUsers false one range of ids, which no other pod has", async () => {
    const [{ seen, main }, other] = await Promise.all([
      inspect(node, MAPS, { kinds: EVERY_KIND, spec: OWN_USERS }),
      inspect(node, MAPS, { spec: OWN_USERS }),
    ]);

    checkSeen(seen, main);
    expect(rangeIn(main).count, "the size of the range").to.be.at.least(BLOCK);
    expectApart(rangeIn(main), rangeIn(other.main));
  });

  it("shows a pod with hostUsers false its own ids as the owners of its volumes, with fsGroup", async () => {
    const name = uniqueName("owned");
    for (const [kind, field] of [
      ["configmaps", "data"],
      ["secrets", "stringData"],
    ] as const)
      await node.create(`/api/v1/namespaces/${node.namespace}/${kind}`, {
        metadata: { name },
        [field]: { key: "text" },
      });
    const volumes = {
      config: { configMap: { name, defaultMode: 0o440 } },
      secret: { secret: { secretName: name, defaultMode: 0o440 } },
      disk: { emptyDir: {} },
      memory: { emptyDir: { medium: "Memory" } },
    };
    const commands = {
      given: "stat -L -c %u:%g /config/key /secret/key /disk /memory | xargs",
      texts: "cat /config/key /secret/key",
      written: "touch /disk/new /memory/new && stat -c %u:%g /disk/new /memory/new | xargs",
    };
    const securityContext = { runAsUser: 1001, runAsGroup: 2001, fsGroup: 3001 };
    const { seen } = await inspect(node, commands, { volumes, spec: { ...OWN_USERS, securityContext } });

    checkSeen(seen, { given: "0:3001 0:3001 0:3001 0:3001", texts: "texttext", written: "1001:3001 1001:3001" });
  });

  requiring({ access: "host" }).it(
    "runs a pod with hostUsers false under other ids on the node, and stores its files under its own",
    async () => {
      const path = await node.scratchFolder();
      const marker = uniqueName("mapped");
      const { main } = await inspect(node, MAPS, {
        first: `touch /host/${marker}`,
        volumes: { host: { hostPath: { path } } },
        spec: { ...OWN_USERS, securityContext: { runAsUser: 1001, runAsGroup: 2001 } },
      });
      const { first } = rangeIn(main);
      const owners = `for pid in $(pgrep -f "touch /host/[m]$1"); do stat -c %u:%g /proc/$pid; done | sort -u`;

      expect(await node.sh(owners, marker.slice(1)), "the ids of its process").to.equal(
        `${first + 1001}:${first + 2001}`,
      );
      expect(await node.sh('stat -c %u:%g "$1"', `${path}/${marker}`), "the owner of its file").to.equal("1001:2001");
    },
  );

  requiring({ access: "host", gates: ["ProcMountType"] }).it(
    "leaves /proc unmasked only in the container whose procMount asks for that",
    async () => {
      const commands = { "the mounts over parts of /proc": "grep -c ' /proc/' /proc/mounts" };
      const others = { unmasked: { securityContext: { procMount: "Unmasked" } } };
      const { seen } = await inspect(node, commands, { others, spec: OWN_USERS });

      checkByContainer(seen, {
        main: { "the mounts over parts of /proc": /^[1-9]\d*$/ },
        unmasked: { "the mounts over parts of /proc": "0" },
      });
    },
  );

  requiring({ access: "exclusive", labels: ["Disruptive"] }).it(
    "keeps the range of a pod with hostUsers false through a restart of the kubelet and a new sandbox",
    async () => {
      const { pod, main } = await inspect(node, MAPS, { spec: { ...OWN_USERS, restartPolicy: "Always" } });
      await node.kubelet.restart();
      const later = await inspect(node, MAPS, { spec: OWN_USERS });
      await pod.loseSandbox();
      await pod.untilRestarted();

      expectApart(rangeIn(main), rangeIn(later.main));
      expect(rangeIn(await readingsOf(pod)), "its range in the new sandbox").to.deep.equal(rangeIn(main));
    },
  );

  /** A kubelet does not start beside a pod's range that its settings rule out, so none may outlast a change of them. */
  async function rangeUnder(change: () => Promise<void>): Promise<Range> {
    const untilNoRange = (): Promise<unknown> =>
      eventually("no pod holds a range", async () =>
        expect(await node.sh("find /var/lib/kubelet/pods -maxdepth 2 -name userns")).to.equal(""),
      );
    await untilNoRange();
    await change();
    const pod = await node.submit(pods.idle({ first: readingScript(MAPS), spec: OWN_USERS }));
    node.defer(() => pod.delete().then(untilNoRange));
    return rangeIn(await readingsOf(pod));
  }

  requiring({ versions: ">=1.33", access: "exclusive" }).it(
    "gives a pod with hostUsers false as many ids as idsPerPod says",
    async () => {
      const idsPerPod = 4 * BLOCK;
      const { first, count } = await rangeUnder(() =>
        node.kubelet.reconfigure({ kubelet: { userNamespaces: { idsPerPod } } }),
      );

      check("the ids of a pod", count, (it) => it.to.equal(idsPerPod));
      expect(first % idsPerPod, "the offset of its range").to.equal(0);
    },
  );

  requiring({ access: "exclusive", needs: { programs: ["useradd"] } }).it(
    "takes the range of a pod with hostUsers false from the subordinate ids of the user kubelet",
    async () => {
      const [lowest, size] = [4096 * BLOCK, 1024 * BLOCK];
      const { first, count } = await rangeUnder(async () => {
        // Node images lack shadow's getsubids, through which alone the kubelet reads them.
        await node.writeFile("/usr/local/bin/getsubids", `#!/bin/sh\necho "0: kubelet ${lowest} ${size}"\n`);
        node.defer(() => node.sh("userdel --force kubelet").then(() => node.kubelet.restart()));
        await node.sh("chmod 755 /usr/local/bin/getsubids; useradd --system kubelet");
        await node.kubelet.restart();
      });

      expect(first, "the start of its range").to.be.within(lowest, lowest + size - count);
    },
  );

  // From 1.35 a kubelet refuses a gate that is on while one that it depends on is off.
  requiring({
    access: "exclusive",
    kubelet: { featureGates: { UserNamespacesSupport: false, ProcMountType: false } },
  }).it(
    "leaves a pod with hostUsers false Pending, with a warning, on a kubelet that has user namespaces off",
    async () => {
      const pod = await node.submit(pods.idle({ spec: OWN_USERS }));
      await untilWarning(pod, "FailedCreatePodSandBox", /UserNamespacesSupport/);

      expect((await pod.status()).phase).to.equal("Pending");
    },
  );
});
