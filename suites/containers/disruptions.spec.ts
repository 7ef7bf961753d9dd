import {
  awaitFile,
  check,
  eventually,
  expect,
  firstExit,
  pods,
  present,
  requiring,
  useNode,
  type TestNode,
  type TestPod,
} from "nodeproof";
import { addEphemeral, kindsOn } from "../support/container-kinds.js";
import { checkSeen, inspect, readingsOf } from "../support/inspect.js";
import { STARTED, startOf } from "../support/starts.js";
import { fromFields } from "./support/process.js";
import { RUNTIME } from "../support/labels.js";

const SERVICES: Record<string, (node: TestNode) => { stop: () => Promise<void>; start: () => Promise<void> }> = {
  kubelet: (node) => node.kubelet,
  runtime: (node) => node.runtime,
};

describe("Containers", () => {
  const node = useNode({ labels: ["Disruptive", ...RUNTIME.labels] });

  function untilLog(pod: TestPod, container: string, log: string): Promise<unknown> {
    // The kubelet answers with an error until it has heard from the runtime again.
    const read = (): Promise<string> => pod.logs(container).catch((error: Error) => error.message);
    return eventually(`the log of ${container} is whole`, async () => expect(await read(), "it").to.equal(log));
  }

  for (const [name, serviceOf] of Object.entries(SERVICES)) {
    it(`keeps logs, exec and the end of a container through a stop of the ${name}`, async () => {
      const path = await node.scratchFolder();
      const volumeMounts = [{ name: "signals", mountPath: "/signals" }];
      const away = `echo before; ${awaitFile("/signals/stopped")}`;
      const staying = (kind: string): string =>
        `${away}; echo during; touch /signals/${kind}; ${awaitFile("/signals/started")}; echo after; sleep 2147483647`;
      const ending = `${away}; printf farewell >/dev/termination-log; touch /signals/ending; exit 3`;
      const containers = [
        pods.container("main", { script: staying("main"), volumeMounts }),
        pods.container("ending", { script: ending, volumeMounts }),
      ];
      const pod = await node.run(pods.idle({ volumes: { signals: { hostPath: { path } } }, spec: { containers } }));
      const kinds = kindsOn(node, ["main", "ephemeral"]);
      if (kinds.includes("ephemeral")) {
        await addEphemeral(node, pod, pods.container("ephemeral", { script: staying("ephemeral"), volumeMounts }));
        expect(await startOf(pod, "ephemeral")).to.equal(STARTED);
      }
      for (const kind of kinds) await untilLog(pod, kind, "before\n");

      await serviceOf(node).stop();
      await node.sh('touch "$1/stopped"', path);
      await eventually("the containers have gone on", async () =>
        expect((await node.sh('ls "$1"', path)).split("\n")).to.include.members([...kinds, "ending"]),
      );
      await serviceOf(node).start();
      await node.sh('touch "$1/started"', path);

      const { exitCode, message } = await firstExit(pod, "ending");
      expect(message, "its termination message").to.equal("farewell");
      for (const kind of kinds) {
        await untilLog(pod, kind, "before\nduring\nafter\n");
        expect(await pod.sh("echo here", kind), `an exec in ${kind}`).to.equal("here");
        expect((await pod.containerStatus(kind)).restartCount, `the restarts of ${kind}`).to.equal(0);
      }
      check("the code of the exit meanwhile", exitCode, (it) => it.to.equal(3));
    });
  }

  requiring({
    labels: ["EphemeralContainers"],
    formerTitle: "Containers gives the containers of a new sandbox its address, and the same names and DNS config",
  }).it(
    "gives the containers of a new sandbox its address and the same names, and starts no ephemeral one again",
    async () => {
      const commands = {
        variable: 'echo "$POD_IP"',
        addresses: "ip -o addr show scope global | awk '{ print $4 }' | cut -d/ -f1",
        own: "awk '$2 == \"fixed\" { print $1; exit }' /etc/hosts",
        aliases: "grep -c alias.test /etc/hosts",
        host: "hostname",
        search: "grep ^search /etc/resolv.conf",
      };
      const {
        pod,
        seen,
        main: before,
      } = await inspect(node, commands, {
        kinds: ["main", "ephemeral"],
        container: { env: fromFields({ POD_IP: "status.podIP" }) },
        spec: {
          restartPolicy: "Always",
          hostname: "fixed",
          hostAliases: [{ ip: "192.0.2.1", hostnames: ["alias.test"] }],
          dnsPolicy: "None",
          dnsConfig: { nameservers: ["192.0.2.53"], searches: ["own.test"] },
        },
      });
      const ephemeral = seen.ephemeral && (await pod.containerStatus("ephemeral"));
      await pod.loseSandbox();
      await pod.untilRestarted();
      const after = await readingsOf(pod);
      const address = present(after.variable, "the variable");
      node.note(`The pod's address was ${before.variable}, and is ${address}.`);

      expect(after.addresses?.split("\n"), "the addresses of its interfaces").to.include(address);
      checkSeen({ after }, { own: address, aliases: "1", host: "fixed", search: "search own.test" });
      await eventually("the status has the address", async () => expect((await pod.status()).podIP).to.equal(address));
      if (!ephemeral) return;

      // Ephemeral containers are started in their order, so the kubelet has passed the first when this one runs.
      await addEphemeral(node, pod, pods.container("later"));
      expect(await startOf(pod, "later")).to.equal(STARTED);
      const status = await pod.containerStatus("ephemeral");
      expect(status).to.include({ containerID: ephemeral.containerID, restartCount: 0 });
      expect(status.state, "its state").to.have.property("terminated");
    },
  );
});
