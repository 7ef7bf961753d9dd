import {
  eventually,
  expect,
  pods,
  requiring,
  restartContainer,
  restartingPod,
  uniqueName,
  useNode,
  type TestPod,
} from "nodeproof";
import { bareId } from "../../support/container-id.js";
import { EVERY_KIND } from "../../support/container-kinds.js";
import { inspect } from "../../support/inspect.js";
import { CONFORMANCE, RUNTIME } from "../../support/labels.js";

/** The kubelet collects dead containers and their logs once a minute. */
const TWO_COLLECTIONS = { within: 150 };

/** It waits a little on the node, where a look costs far less than a command does. */
const STILL_THERE = `
  for look in 1 2 3; do [ -e "$1" ] || [ -L "$2" ] || exit 0; sleep 1; done
  ls -d "$@" 2>/dev/null || true`;

describe("Containers", () => {
  const node = useNode({ ...RUNTIME, access: "host" });

  async function folderOf(pod: TestPod): Promise<string> {
    const { podLogsDir = "/var/log/pods" } = (await node.configz()) as { podLogsDir?: string };
    return `${podLogsDir}/${pod.namespace}_${pod.name}_${pod.uid}`;
  }

  async function linkOf(pod: TestPod, container = "main"): Promise<string> {
    const id = bareId((await pod.containerStatus(container)).containerID);
    return `/var/log/containers/${pod.name}_${pod.namespace}_${container}-${id}.log`;
  }

  function untilHas(path: string, pattern: RegExp): Promise<unknown> {
    return eventually("the log's file has the line", async () =>
      expect(await node.sh('cat "$1" 2>&1 || true', path), path).to.match(pattern),
    );
  }

  requiring(CONFORMANCE).it(
    "writes the log of each instance of a container under /var/log/pods, in the CRI's format",
    async () => {
      const first = 'echo >>/state/runs; echo "run `wc -l </state/runs`"; echo problem >&2';
      const pod = await node.run(restartingPod({ first, volumes: { state: {} } }));
      const folder = `${await folderOf(pod)}/main`;
      await untilHas(`${folder}/0.log`, /^\d{4}-\S+ stdout F run 1$/m);
      await restartContainer(pod);

      await untilHas(`${folder}/1.log`, /^\d{4}-\S+ stdout F run 2$/m);
      await untilHas(`${folder}/1.log`, /^\d{4}-\S+ stderr F problem$/m);
    },
  );

  requiring(CONFORMANCE).it("links the log of every kind of container into /var/log/containers", async () => {
    const { pod, seen } = await inspect(node, { line: "echo linked" }, { kinds: EVERY_KIND });
    const folder = await folderOf(pod);

    for (const container of Object.keys(seen)) {
      const link = await linkOf(pod, container);
      await untilHas(link, / stdout F linked$/m);
      expect(await node.sh('readlink "$1"', link), "the link's target").to.equal(`${folder}/${container}/0.log`);
    }
  });

  requiring({ labels: ["Slow"] }).it("removes the logs and the links of a deleted pod", async () => {
    const pod = await node.run(pods.idle());
    const paths = [await folderOf(pod), await linkOf(pod)];
    const existing = (): Promise<string> => node.sh('ls -d "$@" 2>/dev/null || true', ...paths);
    await eventually("both exist", async () => expect((await existing()).split("\n")).to.have.members(paths));
    await pod.delete();
    await pod.untilGone();

    await eventually(
      "both are gone",
      async () => expect(await node.sh(STILL_THERE, ...paths), "what is left").to.equal(""),
      TWO_COLLECTIONS,
    );
  });

  const podLogsDir = "/var/log/nodeproof-pods";
  requiring({ access: "exclusive", versions: ">=1.30", kubelet: { podLogsDir } }).it(
    "writes logs under podLogsDir, and serves and links them from there",
    async () => {
      const line = uniqueName("line");
      const { pod } = await inspect(node, { line: `echo ${line}` });
      const file = `${podLogsDir}/${pod.namespace}_${pod.name}_${pod.uid}/main/0.log`;

      expect(await node.sh('cat "$1" 2>&1 || true', file), "the log's file").to.include(line);
      expect(await node.sh('readlink "$1"', await linkOf(pod)), "the link's target").to.equal(file);
      expect(await node.sh("ls /var/log/pods"), "the usual folder").to.not.include(pod.uid);
    },
  );
});
