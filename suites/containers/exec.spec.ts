import { awaitFile, eventually, expect, firstExit, pods, requiring, sidecar, useNode, type TestPod } from "nodeproof";
import { addEphemeral, kindsOn } from "../support/container-kinds.js";
import { CONFORMANCE_SMOKE, RUNTIME } from "../support/labels.js";
import { refusalOf, STARTED, startOf } from "../support/starts.js";
import { literals } from "./support/process.js";
import { CHANNEL, openStream, type Stream } from "./support/stream.js";

describe("Containers", () => {
  const node = useNode({ ...RUNTIME, access: "pods" });

  function execStream(pod: TestPod, script: string, streams: string): Promise<Stream> {
    return openStream(
      node,
      `${pod.path}/exec?container=main&command=sh&command=-c&command=${encodeURIComponent(script)}&${streams}`,
    );
  }

  function untilOutput(stream: Stream, text: string): Promise<unknown> {
    return eventually(`the output has ${JSON.stringify(text)}`, () =>
      expect(stream.received(CHANNEL.stdout), "the output").to.include(text),
    );
  }

  requiring(CONFORMANCE_SMOKE).it(
    "runs an exec over WebSocket, with its two outputs and its exit code apart",
    async () => {
      const pod = await node.run(pods.idle());
      const words = ["", "a b", "é&x=1", "$(HOME)"];
      const result = await pod.exec(["sh", "-c", `printf '<%s>' "$@"; echo problem >&2; exit 42`, "sh", ...words]);

      expect(result).to.deep.equal({ exitCode: 42, stdout: "<><a b><é&x=1><$(HOME)>", stderr: "problem\n" });
    },
  );

  it("runs an exec in every kind of container, with that container's user, variables and folder", async () => {
    const kinds = kindsOn(node);
    const fields = (kind: (typeof kinds)[number]): object => ({
      env: literals({ INDEX: String(kinds.indexOf(kind)) }),
      workingDir: `/tmp/${kind}`,
      securityContext: { runAsUser: 1000 + kinds.indexOf(kind) },
    });
    const initContainers = [pods.container("init", { script: awaitFile("/tmp/done"), ...fields("init") })];
    if (kinds.includes("sidecar")) initContainers.push(sidecar("sidecar", fields("sidecar")));
    const pod = await node.submit(pods.idle({ container: fields("main"), spec: { initContainers } }));

    for (const [index, kind] of kinds.entries()) {
      if (kind === "ephemeral") await addEphemeral(node, pod, pods.container(kind, fields(kind)));
      expect(await startOf(pod, kind), `the start of ${kind}`).to.equal(STARTED);
      expect(await pod.sh('echo "$INDEX $PWD" `id -u`', kind)).to.equal(`${index} /tmp/${kind} ${1000 + index}`);
      if (kind === "init") await pod.exec(["touch", "/tmp/done"], kind);
    }
  });

  it("passes an exec its input, and a terminal of the size that the client asks for", async () => {
    const pod = await node.run(pods.idle());
    const piped = await execStream(pod, 'read -r line; [ -t 0 ] || echo "piped $line"', "stdin=true&stdout=true");
    piped.send(CHANNEL.stdin, "hello\n");
    await untilOutput(piped, "piped hello\n");

    const terminal = await execStream(pod, "while read -r line; do stty size; done", "stdin=true&stdout=true&tty=true");
    terminal.send(CHANNEL.stdin, "\n");
    await eventually("the shell answers", () => expect(terminal.received(CHANNEL.stdout)).to.match(/\S/));
    terminal.send(CHANNEL.resize, JSON.stringify({ Width: 123, Height: 45 }));
    await eventually("the terminal has the new size", () => {
      terminal.send(CHANNEL.stdin, "\n");
      expect(terminal.received(CHANNEL.stdout), "the output").to.include("45 123\r\n");
    });
  });

  it("refuses an exec in a container that has ended, and logs of one that has not started", async () => {
    const initContainers = [pods.container("ended", { script: "true" }), pods.container("running")];
    const pod = await node.submit(pods.idle({ spec: { initContainers } }));
    await firstExit(pod, "ended");
    await startOf(pod, "running");
    expect(await pod.sh("echo here", "running"), "an exec in the running container").to.equal("here");

    expect(await refusalOf(pod.exec(["true"], "ended")), "the exec").to.match(/\b(404|500)\b|not found|not running/);
    expect(await refusalOf(pod.logs("main")), "the logs").to.match(/\b400\b.*waiting to start/);
  });

  it("attaches a client to a container's input and output, and closes the input after it under stdinOnce", async () => {
    const script = 'while read -r line; do echo "got $line"; done; exit 7';
    const pod = await node.run(pods.script(script, { container: { stdin: true, stdinOnce: true } }));
    const stream = await openStream(node, `${pod.path}/attach?container=main&stdin=true&stdout=true`);
    // The runtime connects the input a moment before the output.
    await eventually("the container answers", () => {
      stream.send(CHANNEL.stdin, "hello\n");
      expect(stream.received(CHANNEL.stdout), "the output").to.include("got hello\n");
    });
    stream.close();

    expect(await firstExit(pod)).to.include({ exitCode: 7 });
  });
});
