import { check, eventually, expect, pods, present, relayRuntime, requiring, useNode, type TestPod } from "nodeproof";
import { RUNTIME } from "../../support/labels.js";

const MAX_FILES = 3;
const ROTATED = /^0\.log\.\d{8}-\d{6}/;

/** Numbered lines, more than containerLogMaxSize of them between any two checks of the kubelet. */
const CHATTY = "line=0; while :; do line=$((line + 1)); printf '%d %02000d\\n' $line 0; sleep 0.5; done";

describe("Containers", () => {
  const node = useNode({
    ...RUNTIME,
    kubelet: { containerLogMaxSize: "4Ki", containerLogMaxFiles: MAX_FILES },
    byVersion: [{ versions: ">=1.30", kubelet: { containerLogMonitorInterval: "3s" } }],
  });

  function folderOf(pod: TestPod, container: string): string {
    return `/var/log/pods/${pod.namespace}_${pod.name}_${pod.uid}/${container}`;
  }

  /** Watches the containers' files through three rotations, and returns the most that each had at once. */
  async function mostFiles(pod: TestPod, ...containers: string[]): Promise<number[]> {
    const watched = containers.map((name) => ({ folder: folderOf(pod, name), rotations: new Set<string>(), most: 0 }));
    const list = 'for folder; do cd "$folder"; echo *; done';
    const rotatedThrice = async (): Promise<void> => {
      const lines = (await node.sh(list, ...watched.map(({ folder }) => folder))).split("\n");
      for (const [index, log] of watched.entries()) {
        const files = lines[index]?.split(" ") ?? [];
        log.most = Math.max(log.most, files.length);
        for (const file of files) log.rotations.add(ROTATED.exec(file)?.[0] ?? "0.log");
      }
      const fewest = Math.min(...watched.map(({ rotations }) => rotations.size - 1));
      expect(fewest, "the fewest rotations").to.be.at.least(MAX_FILES);
    };
    await eventually(`each log of ${containers.join(", ")} has been rotated three times`, rotatedThrice, {
      within: 120,
    });
    return watched.map(({ most }) => most);
  }

  it("rotates a log at containerLogMaxSize, keeps containerLogMaxFiles of it, and serves the newest", async () => {
    const containers = [
      pods.container("main", { script: CHATTY }),
      pods.container("quiet", { script: "echo once; sleep 2147483647" }),
    ];
    const pod = await node.run(pods.idle({ spec: { containers } }));

    check("the most files", (await mostFiles(pod, "main"))[0], (it) => it.to.equal(MAX_FILES));
    expect(await node.sh('ls "$1"', folderOf(pod, "quiet")), "the files of a small log").to.equal("0.log");
    await eventually("an older file is compressed, and the log starts after it", async () => {
      const older = await node.sh('zcat "$1"/*.gz 2>&1 | tail -n 1', folderOf(pod, "main"));
      const last = Number(present(/ stdout F (\d+) 0{2000}$/.exec(older), "its last line")[1]);
      const log = await pod.logs().catch((error: Error) => error.message);
      expect(parseInt(log), "the number of the first line that is served").to.be.above(last);
    });
  });

  requiring({ versions: ">=1.30" }).it("looks at a log at each containerLogMonitorInterval", async () => {
    const pod = await node.run(pods.script(CHATTY));

    // It is 10 s by default. The name of a rotated file has the time of the rotation.
    await eventually("two rotations are less than 8 s apart", async () => {
      const names = await node.sh('ls "$1"', folderOf(pod, "main"));
      const times = [...names.matchAll(/(\d{4})(\d\d)(\d\d)-(\d\d)(\d\d)(\d\d)/g)].map(
        ([, year, month, day, ...clock]) => Date.parse(`${year}-${month}-${day}T${clock.join(":")}Z`) / 1000,
      );
      expect((times.at(-1) ?? NaN) - (times.at(-2) ?? NaN), "the seconds between the last two").to.be.within(2, 8);
    });
  });

  requiring({ versions: ">=1.30", kubelet: { containerLogMaxWorkers: 2 } }).it(
    "rotates the logs of several containers with several workers",
    async () => {
      const names = ["first", "second", "third"];
      const containers = names.map((name) => pods.container(name, { script: CHATTY }));
      const pod = await node.run(pods.idle({ spec: { containers } }));

      expect(await mostFiles(pod, ...names)).to.deep.equal(names.map(() => MAX_FILES));
    },
  );

  requiring({ versions: ">=1.30", kubelet: { containerLogMaxWorkers: 2 }, labels: ["Disruptive"] }).it(
    "rotates one log with a second worker while the runtime holds up the first",
    async () => {
      const { calls } = await relayRuntime(node);
      const held = calls.inject({ method: "ReopenContainerLog", times: 1, hold: "answer" });
      await node.run(pods.script(CHATTY));
      await held.untilMet();
      const pod = await node.run(pods.script(CHATTY));

      await eventually("the second log is rotated", async () =>
        expect(await node.sh('ls "$1"', folderOf(pod, "main")), "its files").to.match(/^0\.log\.\d/m),
      );
      expect(calls.of("ReopenContainerLog")[0]?.outcome, "the outcome of the held call").to.equal(undefined);
    },
  );

  it("goes on following a log through its rotations", async () => {
    const pod = await node.run(pods.script(`( ${CHATTY} ) & until [ -e /tmp/stop ]; do sleep 0.5; done`));
    const numbers: number[] = [];
    const follow = async (): Promise<void> => {
      for await (const line of pod.followLogs()) numbers.push(parseInt(line));
    };
    const rotateAndStop = async (): Promise<number> => {
      await eventually("the first lines have come", () => expect(numbers).to.not.have.lengthOf(0));
      await mostFiles(pod, "main");
      const newest = await eventually("the newest file has a line", async () => {
        const line = await node.sh('head -n 1 "$1/0.log" 2>&1 || true', folderOf(pod, "main"));
        return Number(present(/ stdout F (\d+) /.exec(line), "its first line")[1]);
      });
      await pod.exec(["touch", "/tmp/stop"]);
      return newest;
    };
    const [, newest] = await Promise.all([follow(), rotateAndStop()]);
    node.note(`The stream ended with line ${numbers.at(-1)}, and the newest file began with line ${newest}.`);

    check("whether the stream reached the newest file", Math.max(...numbers) >= newest, (it) => it.to.equal(true));
  });
});
