import {
  awaitFile,
  check,
  endContainer,
  eventually,
  expect,
  loggingPod,
  pods,
  requiring,
  restartingPod,
  useNode,
  type TestPod,
} from "nodeproof";
import { EVERY_KIND } from "../../support/container-kinds.js";
import { inspect } from "../../support/inspect.js";
import { CONFORMANCE, CONFORMANCE_SMOKE } from "../../support/labels.js";
import { untilLogged } from "../../support/logs.js";
import { openStream } from "../support/stream.js";

const STAMP = /\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,9})?(?:Z|[+-]\d\d:\d\d) /g;

const NONE = /previous terminated container .* not found|unable to retrieve container logs/;

describe("Containers", () => {
  const node = useNode({ access: "pods" });

  async function finished(script: string): Promise<TestPod> {
    const pod = await node.submit(loggingPod(script));
    await pod.untilPhase("Succeeded");
    return pod;
  }

  requiring(CONFORMANCE).it("serves both outputs of every kind of container as its log", async () => {
    const { pod, seen } = await inspect(
      node,
      { out: "echo to-stdout" },
      { kinds: EVERY_KIND, first: "echo to-stderr >&2" },
    );

    for (const container of Object.keys(seen))
      await eventually(`the log of ${container} has both`, async () =>
        expect((await pod.logs(container)).split("\n"), "its lines").to.include.members(["to-stdout", "to-stderr"]),
      );
  });

  requiring(CONFORMANCE_SMOKE).it("serves a log over WebSocket", async () => {
    const pod = await finished("echo first; echo second");
    const stream = await openStream(node, `${pod.path}/log?container=main`, "binary.k8s.io");
    await stream.untilClosed();

    expect(Buffer.concat(stream.messages).toString()).to.equal("first\nsecond\n");
  });

  it("serves a log unchanged, with empty, long and unfinished lines", async () => {
    const lookalike = "2020-01-01T00:00:00Z stderr P text";
    const pod = await finished(`printf '\\n  a\\tb \\n\\n日本語\\n${lookalike}\\n%070000d\\nunfinished' 7`);

    // Runtimes differ on whether the end of the output ends a line.
    expect((await pod.logs()).replace(/\n$/, "")).to.equal(
      `\n  a\tb \n\n日本語\n${lookalike}\n${"7".padStart(70_000, "0")}\nunfinished`,
    );
  });

  it("cuts a log to tailLines and limitBytes", async () => {
    const pod = await finished("seq 1000");
    const whole = Array.from({ length: 1000 }, (_, index) => `${index + 1}\n`).join("");
    const rows: [{ tailLines?: number; limitBytes?: number }, string][] = [
      [{ tailLines: 0 }, ""],
      [{ tailLines: 1 }, "1000\n"],
      [{ tailLines: 999 }, whole.slice(2)],
      [{ tailLines: 5000 }, whole],
      [{ limitBytes: 1 }, "1"],
      [{ limitBytes: 19 }, whole.slice(0, 19)],
      [{ limitBytes: 100_000 }, whole],
      [{ tailLines: 3, limitBytes: 6 }, "998\n99"],
    ];

    for (const [options, log] of rows)
      check(`the log with ${JSON.stringify(options)}`, await pod.logs("main", options), (it) => it.to.equal(log));
  });

  it("starts each line of a log with its time under timestamps, and a long line only once", async () => {
    const pod = await finished("date +%s; echo; printf '%040000d\\n' 7; date +%s");
    const lines = (await pod.logs("main", { timestamps: true })).split("\n").slice(0, -1);
    const stamps = lines.map((line) => Date.parse(line.split(" ")[0] ?? "") / 1000);
    const texts = lines.map((line) => line.replace(STAMP, ""));

    expect(`${texts.join("\n")}\n`, "the log without its timestamps").to.equal(await pod.logs());
    // The container's own times are cut to whole seconds, and the runtime stamps a line when it reads it.
    for (const stamp of stamps) expect(stamp, "a timestamp").to.be.within(Number(texts[0]), Number(texts.at(-1)) + 3);
    expect(stamps, "the timestamps").to.deep.equal(stamps.toSorted((a, b) => a - b));
    check("the timestamps in a line of 40,000 bytes", lines[2]?.match(STAMP)?.length, (it) => it.to.equal(1));
  });

  it("leaves the older lines out of a log under sinceTime and sinceSeconds", async () => {
    const pod = await node.run(pods.idle({ first: "echo old; sleep 6; echo new" }));
    await untilLogged(pod, "new");
    const stamps = (await pod.logs("main", { timestamps: true })).match(STAMP) ?? [];
    const [old = NaN, recent = NaN] = stamps.map((stamp) => Math.floor(Date.parse(stamp.trim()) / 1000));
    const since = (seconds: number): Promise<string> =>
      pod.logs("main", { sinceTime: new Date(seconds * 1000).toISOString() });

    expect([await since(old), await since(old + 1), await since(recent + 1)]).to.deep.equal([
      "old\nnew\n",
      "new\n",
      "",
    ]);
    expect(await pod.logs("main", { sinceSeconds: 3600 }), "the last hour").to.equal("old\nnew\n");
    // Counted from the node's clock as it was a moment ago, the window may start late, and never early.
    await eventually("a window from just after the old line has only the new one", async () => {
      const sinceSeconds = Number(await pod.sh("date +%s")) - old - 1;
      expect(await pod.logs("main", { sinceSeconds }), "the log").to.equal("new\n");
    });
  });

  it("serves the log of a container's last instance under previous", async () => {
    const first = 'echo >>/state/runs; echo "run `wc -l </state/runs`"';
    const pod = await node.run(restartingPod({ first, volumes: { state: {} } }));
    const previous = (): Promise<string> => pod.logs("main", { previous: true }).catch((error: Error) => error.message);
    expect(await previous(), "before any restart").to.match(NONE);

    const afterRun = async (run: number): Promise<string> => {
      await endContainer(pod);
      await pod.untilContainerRunning("main", run);
      await untilLogged(pod, `run ${run + 1}\n`);
      return previous();
    };
    const logs = [await afterRun(1), await afterRun(2)];

    // The kubelet's garbage collection, once a minute, takes the last instance if the next is created and not yet started.
    const kept = logs.map((log, index) => (NONE.test(log) ? "collected" : log === `run ${index + 1}\n` ? "kept" : log));
    expect(kept.sort().join(), "the logs of the two earlier runs").to.be.oneOf(["kept,kept", "collected,kept"]);
  });

  it("follows a log from tailLines on, up to the last line of a container that exits", async () => {
    const pod = await node.run(pods.script(`seq 3; ${awaitFile("/tmp/go")}; seq 4 2000`));
    await untilLogged(pod, "3");
    const lines: string[] = [];
    for await (const line of pod.followLogs("main", { tailLines: 1 })) {
      if (lines.push(line) === 1) await pod.exec(["touch", "/tmp/go"]);
    }

    check("the lines", lines, (it) => it.to.deep.equal(Array.from({ length: 1998 }, (_, index) => `${index + 3}`)));
  });

  it("serves logs and exec while a pod terminates", async () => {
    const first = `trap 'echo leaving; ${awaitFile("/tmp/go")}; exit' TERM; echo trapped`;
    const pod = await node.run(pods.idle({ first, spec: { terminationGracePeriodSeconds: 120 } }));
    await untilLogged(pod, "trapped");
    await pod.delete();

    await untilLogged(pod, "leaving");
    expect(await pod.sh("echo here"), "an exec").to.equal("here");
    await pod.exec(["touch", "/tmp/go"]);
    await pod.untilGone();
  });
});
