import {
  awaitFile,
  check,
  endContainer,
  expect,
  firstExit,
  isReady,
  pods,
  requiring,
  restartContainer,
  restartingPod,
  useNode,
  type TestPod,
} from "nodeproof";
import { addEphemeral, idleContainer } from "../support/container-kinds.js";
import { checkByContainer, checkSeen, inspect, readingScript, readingsOf, type Readings } from "../support/inspect.js";
import { CONFORMANCE } from "../support/labels.js";
import { untilLogged } from "../support/logs.js";
import { STARTED, startOf } from "../support/starts.js";
import { CONFIG_MAP, SECRET } from "./support/sources.js";

type Fields = Partial<Parameters<typeof addEphemeral>[2]>;

describe("Containers", () => {
  const node = useNode({ access: "pods", versions: ">=1.23", labels: ["EphemeralContainers"] });

  async function debug(pod: TestPod, name: string, commands: Readings, fields: Fields = {}): Promise<Readings> {
    await addEphemeral(node, pod, idleContainer(name, readingScript(commands), fields));
    return readingsOf(pod, name);
  }

  async function instanceOf(pod: TestPod, container: string): Promise<object> {
    const { containerID, restartCount, state } = await pod.containerStatus(container);
    expect(state, `the state of ${container}`).to.have.property("running");
    return { containerID, restartCount, state };
  }

  requiring(CONFORMANCE).it(
    "starts an ephemeral container in a running pod, and leaves the app container alone",
    async () => {
      const pod = await node.run(restartingPod());
      const before = await instanceOf(pod, "main");

      checkSeen({ debug: await debug(pod, "debug", { host: "hostname" }) }, { host: pod.name });
      expect(await instanceOf(pod, "main")).to.deep.equal(before);
    },
  );

  requiring(CONFORMANCE).it("starts a second ephemeral container, and leaves the first alone", async () => {
    const pod = await node.run(restartingPod());
    await debug(pod, "first", {});
    const before = await instanceOf(pod, "first");

    checkSeen({ second: await debug(pod, "second", { host: "hostname" }) }, { host: pod.name });
    expect(await instanceOf(pod, "first")).to.deep.equal(before);
  });

  it("never restarts an ephemeral container, whose failure leaves the pod ready", async () => {
    const pod = await node.run(restartingPod());
    await addEphemeral(node, pod, pods.container("debug", { script: "exit 3" }));
    const ending = await firstExit(pod, "debug");
    await pod.resync();
    expect(isReady(await pod.object()), "whether the pod is ready").to.equal(true);
    // The sync that restarts this container would restart the other too.
    await restartContainer(pod);

    expect(ending).to.include({ exitCode: 3, reason: "Error" });
    expect(await pod.containerStatus("debug")).to.deep.include({ restartCount: 0, state: { terminated: ending } });
  });

  it("puts an ephemeral container among the processes of targetContainerName, and of no other", async () => {
    const commands = { namespace: "readlink /proc/self/ns/pid" };
    const { pod, seen: apps } = await inspect(node, commands, { others: { other: {} } });
    checkSeen(apps, { namespace: /^pid:/ });
    const [ofMain, ofOther] = [apps.main?.namespace, apps.other?.namespace];
    const seen = {
      targeted: await debug(pod, "targeted", commands, { targetContainerName: "other" }),
      free: await debug(pod, "free", commands),
    };

    checkByContainer(seen, { targeted: { namespace: ofOther }, free: { namespace: /^pid:/ } });
    expect([ofMain, ofOther], "the namespaces of the app containers").to.not.include(seen.free.namespace);
  });

  it("mounts volumes in an ephemeral container, also one that no container had used", async () => {
    const name = await CONFIG_MAP.create(node, { key: "v1" });
    const mount = (volume: string): { name: string; mountPath: string } => ({ name: volume, mountPath: `/${volume}` });
    const volumes = { shared: {}, unused: CONFIG_MAP.volume(name) };
    const first = "echo written >/shared/file; echo ready";
    const pod = await node.run(pods.idle({ first, volumes, container: { volumeMounts: [mount("shared")] } }));
    await untilLogged(pod, "ready");
    const commands = { shared: "cat /shared/file", unused: "cat /unused/key" };
    const seen = { debug: await debug(pod, "debug", commands, { volumeMounts: Object.keys(volumes).map(mount) }) };

    checkSeen(seen, { shared: "written", unused: "v1" });
  });

  it("gives an ephemeral container a ConfigMap and a Secret that its pod had not used", async () => {
    const env = [
      SECRET.key("B", { name: await SECRET.create(node, { key: "v2" }), key: "key" }),
      CONFIG_MAP.key("A", { name: await CONFIG_MAP.create(node, { key: "v1" }), key: "key" }),
    ];
    const pod = await node.run(pods.idle());
    await debug(pod, "control", {});
    await addEphemeral(node, pod, idleContainer("debug", readingScript({ values: 'echo "$A $B"' }), { env }));
    const start = await startOf(pod, "debug");
    node.note(`The start of the container: ${start}`);

    check("the start with new sources", start.split(":")[0], (it) => it.to.equal(STARTED));
    checkSeen({ debug: await readingsOf(pod, "debug") }, { values: "v1 v2" });
  });

  it("starts an ephemeral container while its pod initialises, and ends it when the pod has succeeded", async () => {
    const initContainers = [pods.container("init", { script: awaitFile("/tmp/done") })];
    const pod = await node.submit(pods.idle({ spec: { initContainers } }));
    await startOf(pod, "init");
    await debug(pod, "debug", {});
    expect((await pod.status()).phase).to.equal("Pending");
    await pod.exec(["touch", "/tmp/done"], "init");
    await pod.untilRunning();
    await instanceOf(pod, "debug");
    await endContainer(pod);

    await pod.untilPhase("Succeeded");
    await firstExit(pod, "debug");
  });
});
