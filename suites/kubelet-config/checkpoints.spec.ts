import {
  check,
  DevicePlugin,
  DraDriver,
  expect,
  pods,
  requiring,
  restartingPod,
  useNode,
  writeStaticPod,
  type Container,
  type Requirements,
  type TestNode,
  type TestPod,
} from "nodeproof";
import { widgets } from "../support/devices/plugin.js";
import { answerTo, STARTS } from "../support/kubelet-answer.js";
import { widgetPod, widgetsOf } from "../support/devices/widget-pods.js";
import { DRA_GATE } from "../support/drivers.js";
import { STATIC_MEMORY, STATIC_POLICY } from "../support/static-policies.js";

const ROOT = "/var/lib/kubelet";

interface Checkpoint {
  file: string;
  requirements: Requirements;
  /** Runs a pod whose allocation the file records. */
  fill: (node: TestNode) => Promise<TestPod>;
}

/** Without one of these, the kubelet could hand out again what a running pod holds. */
const VITAL: Checkpoint[] = [
  { file: "cpu_manager_state", requirements: STATIC_POLICY, fill: (node) => node.run(pods.guaranteed({ cpu: 1 })) },
  {
    file: "memory_manager_state",
    requirements: { versions: ">=1.22", labels: ["MemoryManager"], kubelet: STATIC_MEMORY },
    fill: (node) => node.run(pods.guaranteed({ cpu: "100m" })),
  },
  {
    file: "dra_manager_state",
    requirements: DRA_GATE,
    fill: async (node) => {
      const driver = await new DraDriver(node).start();
      return node.run(driver.pod({ widget: await driver.claim() }));
    },
  },
];

const DAMAGE: Record<string, (text: string) => string> = {
  "cut short": (text) => text.slice(0, text.length / 2),
  "with a checksum of the wrong type": (text) => text.replace(/("checksum":)(\d+)/i, '$1"$2"'),
  "with a wrong checksum": (text) => text.replace(/("checksum":)\d+/i, "$11"),
};

/** Each is 100m of CPU and 32 MiB of memory. The API server would rewrite them, but a static pod's file bypasses it. */
const SPELLINGS = [
  { cpu: "0.1", memory: "0.03125Gi" },
  { cpu: "1e-1", memory: "33554432" },
  { cpu: "100000u", memory: "32768Ki" },
];

describe("KubeletConfig", () => {
  describe("with a checkpoint", () => {
    const node = useNode({ labels: ["Disruptive"] });

    const KEPT = { keepState: true };

    /** Stops the kubelet and gives the file's text, which is put back after the spec. */
    async function stopAndRead(path: string): Promise<string> {
      await node.kubelet.stop();
      const text = await node.readFile(path);
      node.defer(async () => {
        await node.kubelet.stop();
        await write(path, text);
        await node.kubelet.start();
      });
      return text;
    }

    /** `node.writeFile` would remove the file after the spec. */
    function write(path: string, text: string): Promise<string> {
      return node.sh('printf %s "$2" >"$1"', path, text);
    }

    for (const { file, requirements, fill } of VITAL) {
      requiring(requirements).it(`refuses a damaged ${file}, and takes one with an unknown field`, async () => {
        const pod = await fill(node);
        const { containerID } = await pod.containerStatus();
        const path = `${ROOT}/${file}`;
        const text = await stopAndRead(path);

        for (const [how, damage] of Object.entries(DAMAGE)) {
          await node.kubelet.stop();
          await write(path, damage(text));
          expect(await node.kubelet.refusal({}, KEPT), `its words for a file ${how}`).to.match(/checkpoint/i);
        }

        await node.kubelet.stop();
        await write(path, text.replace("{", '{"noSuchField":1,'));
        await node.kubelet.start();
        await pod.resync();
        expect(await pod.containerStatus()).to.include({ containerID, ready: true });
      });
    }

    requiring({ labels: ["DevicePlugins"] }).it("of devices that is cut short, starts and allocates anew", async () => {
      const plugin = await new DevicePlugin(node, widgets("a")).start();
      await plugin.stop();
      const path = `${ROOT}/device-plugins/kubelet_internal_checkpoint`;
      await node.kubelet.stop();
      await node.sh('truncate --size=20 --no-create "$1"; test -s "$1"', path);
      await node.kubelet.start();
      // The Node keeps the numbers that the kubelet has forgotten, so only other numbers show that it has registered.
      const next = new DevicePlugin(node, widgets("b", "c"), { isWatched: true });
      await next.serve();
      await next.untilAdvertised();

      expect(await widgetsOf(await node.run(widgetPod(2))), "the devices given out").to.deep.equal(["b", "c"]);
      expect(JSON.parse(await node.readFile(path)), "the new checkpoint").to.have.property("Checksum");
    });

    requiring({ versions: ">=1.27", gates: ["InPlacePodVerticalScaling"] }).it(
      "of a static pod's quantities in any legal spelling, starts again and leaves the pod alone",
      async () => {
        const containers = SPELLINGS.map((requests, index): Container =>
          pods.container(`sized-${index}`, { resources: { requests, limits: SPELLINGS.at(index - 1) } }),
        );
        const file = await writeStaticPod(node, restartingPod({ spec: { containers } }));
        const before = await file.untilMirrored(({ status }) => expect(status?.phase).to.equal("Running"));
        expect(before.status?.qosClass, "its class").to.equal("Guaranteed");

        const answer = await answerTo(node.kubelet.restart());
        // No later spec could start a kubelet on that file.
        if (answer !== STARTS) await node.sh('rm -f "$1"/pod_status_manager_state "$1"/a*_pods_state', ROOT);
        const outcome = /checkpoint is corrupted/.test(answer) ? "it finds its checkpoint corrupted" : answer;
        check("the next start of the kubelet", outcome, (it) => it.to.equal(STARTS));
        // Pods are admitted in the order of their creation, so this one shows that the first was judged.
        await node.run(pods.idle());
        const ids = ({ status }: typeof before): unknown =>
          status?.containerStatuses?.map(({ containerID }) => containerID);
        expect(ids(await file.untilMirrored()), "its containers").to.deep.equal(ids(before));
      },
    );
  });
});
