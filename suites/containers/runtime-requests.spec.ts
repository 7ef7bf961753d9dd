// containerd and runc do little with these fields. Runtimes that use a VM, and NRI plugins, act on them.
import {
  DevicePlugin,
  eventually,
  expect,
  parseQuantity,
  pods,
  present,
  relayRuntime,
  requiring,
  useNode,
  type Pod,
  type RuntimeRelay,
  type RuntimeRequest,
  type TestPod,
} from "nodeproof";
import { widgets } from "../support/devices/plugin.js";
import { widgetPod } from "../support/devices/widget-pods.js";
import { createClass } from "../support/runtime-classes.js";
import { STATIC_MEMORY } from "../support/static-policies.js";
import { MiB } from "../support/units.js";

type SandboxConfig = NonNullable<RuntimeRequest["sandboxConfig"]>;
type ContainerConfig = NonNullable<RuntimeRequest["config"]>;

/** The CRI numbers signals in the order of their names. */
const CRI_SIGHUP = 8;

function requestsAbout({ calls }: RuntimeRelay, pod: TestPod, method: string): RuntimeRequest[] {
  return calls
    .of(method, ({ request }) => request.sandboxConfig?.metadata?.uid === pod.uid)
    .map(({ request }) => request);
}

function sandboxOf(relay: RuntimeRelay, pod: TestPod): SandboxConfig {
  return present(requestsAbout(relay, pod, "RunPodSandbox").at(-1)?.sandboxConfig, "the config of its sandbox");
}

function containerOf(relay: RuntimeRelay, pod: TestPod): ContainerConfig {
  return present(requestsAbout(relay, pod, "CreateContainer").at(-1)?.config, "the config of its container");
}

describe("Containers", () => {
  describe("asks the runtime for", () => {
    const node = useNode({ labels: ["Disruptive"] });

    async function configsOf(manifest: Pod): Promise<{ sandbox: SandboxConfig; main: ContainerConfig }> {
      const relay = await relayRuntime(node);
      const pod = await node.run(manifest);
      return { sandbox: sandboxOf(relay, pod), main: containerOf(relay, pod) };
    }

    it("a sandbox with its pod's identity, labels and annotations, and counts the attempts at it", async () => {
      const relay = await relayRuntime(node);
      const [labels, annotations] = [{ tier: "front" }, { "example.test/hint": "für die Laufzeit" }];
      const metadata = { generateName: "described-", labels, annotations };
      const pod = await node.run({ ...pods.idle({ spec: { restartPolicy: "Always" } }), metadata });
      const { name, namespace, uid } = pod;
      const first = sandboxOf(relay, pod);

      expect(first.metadata, "its metadata").to.deep.equal({ name, namespace, uid, attempt: 0 });
      expect(first.labels, "its labels").to.include(labels);
      expect(first.annotations, "its annotations").to.include(annotations);
      expect(first.logDirectory, "its folder of logs").to.match(new RegExp(`/${namespace}_${name}_${uid}$`));
      await pod.loseSandbox();
      await eventually("it asks for a second", () => expect(sandboxOf(relay, pod).metadata.attempt).to.equal(1));
    });

    it("a sandbox with its pod's user and groups, which is privileged only if a container is", async () => {
      const relay = await relayRuntime(node);
      const securityOf = async (manifest: Pod): Promise<unknown> =>
        sandboxOf(relay, await node.run(manifest)).linux?.securityContext;
      const securityContext = { runAsUser: 1001, runAsGroup: 2001, fsGroup: 3001, supplementalGroups: [4001] };

      expect(await securityOf(pods.idle({ spec: { securityContext } })), "an ordinary pod's").to.deep.include({
        runAsUser: { value: 1001 },
        runAsGroup: { value: 2001 },
        supplementalGroups: [3001, 4001],
        privileged: false,
      });
      // The request is all that counts, and not every host can start such a container.
      const privileged = await node.submit(pods.idle({ container: { securityContext: { privileged: true } } }));
      await eventually("it asks for a privileged sandbox", () =>
        expect(sandboxOf(relay, privileged).linux?.securityContext).to.include({ privileged: true }),
      );
    });

    it("a sandbox with the ports of the host that its containers name", async () => {
      const ports = [
        { containerPort: 53, hostPort: 29419, hostIP: "127.0.0.1", protocol: "UDP" },
        { containerPort: 80, hostPort: 29420 },
      ];
      const { sandbox } = await configsOf(pods.idle({ container: { ports } }));

      expect(sandbox.portMappings).to.have.deep.members([
        { containerPort: 53, hostPort: 29419, hostIp: "127.0.0.1", protocol: "UDP" },
        { containerPort: 80, hostPort: 29420, hostIp: "", protocol: "TCP" },
      ]);
    });

    requiring({ versions: ">=1.20" }).it(
      "a sandbox under the default seccomp profile, even in an Unconfined pod",
      async () => {
        const securityContext = { seccompProfile: { type: "Unconfined" } };
        const { sandbox } = await configsOf(pods.idle({ spec: { securityContext } }));

        expect(sandbox.linux?.securityContext).to.deep.include({ seccomp: { profileType: "RuntimeDefault" } });
      },
    );

    requiring({
      versions: ">=1.31",
      gates: ["SupplementalGroupsPolicy"],
      needs: { features: { supplementalGroupsPolicy: true } },
    }).it("a sandbox with its pod's supplementalGroupsPolicy", async () => {
      const { sandbox } = await configsOf(
        pods.idle({ spec: { securityContext: { supplementalGroupsPolicy: "Strict" } } }),
      );

      expect(sandbox.linux?.securityContext).to.include({ supplementalGroupsPolicy: "Strict" });
    });

    requiring({ versions: ">=1.23", labels: ["PodOverhead"] }).it(
      "a sandbox with the sum of its containers' resources, and its overhead apart",
      async () => {
        const limits = { cpu: "125m", memory: "32Mi" };
        const containers = ["main", "other"].map((name) => pods.container(name, { resources: { limits } }));
        const runtimeClassName = await createClass(node, "runc", {
          overhead: { podFixed: { cpu: "500m", memory: "16Mi" } },
        });
        const { sandbox } = await configsOf(pods.idle({ spec: { containers, runtimeClassName } }));

        expect(sandbox.linux?.resources, "its resources").to.include({
          cpuShares: 256,
          cpuQuota: 25_000,
          cpuPeriod: 100_000,
          memoryLimitInBytes: 64 * MiB,
        });
        expect(sandbox.linux?.overhead, "its overhead").to.include({ cpuShares: 512, memoryLimitInBytes: 16 * MiB });
      },
    );

    requiring({ versions: ">=1.28" }).it("a container with its image as the pod names it", async () => {
      const { main } = await configsOf(pods.idle());

      expect(main.image).to.include({ userSpecifiedImage: pods.image });
    });

    requiring({
      versions: ">=1.33",
      gates: ["ImageVolume"],
      kubelet: { featureGates: { RuntimeClassInImageCriApi: true } },
      needs: { features: { imageVolumes: true } },
    }).it("a container with the image and the subPath of a volume, for its pod's handler", async () => {
      const annotations = { "example.test/hint": "for the snapshotter" };
      const manifest = pods.idle({
        container: { volumeMounts: [{ name: "content", mountPath: "/part", subPath: "etc" }] },
        spec: {
          runtimeClassName: await createClass(node, "runc"),
          volumes: [{ name: "content", image: { reference: pods.image, pullPolicy: "IfNotPresent" } }],
        },
      });
      const { main } = await configsOf({ ...manifest, metadata: { generateName: "mounting-", annotations } });
      const mount = main.mounts.find(({ containerPath }) => containerPath === "/part");

      expect(mount?.imageSubPath, "the path within the image").to.equal("etc");
      expect(mount?.image, "the image").to.include({ userSpecifiedImage: pods.image, runtimeHandler: "runc" });
      expect(mount?.image?.annotations, "the image's annotations").to.include(annotations);
    });

    requiring({ labels: ["DevicePlugins"] }).it(
      "a container with no more access to a device than its plugin grants",
      async () => {
        const devices = [{ hostPath: "/dev/zero", containerPath: "/dev/widget0", permissions: "r" }];
        const relay = await relayRuntime(node);
        await new DevicePlugin(node, widgets("a"), { allocate: () => ({ devices }) }).start();

        expect(containerOf(relay, await node.run(widgetPod(1))).devices).to.deep.equal([{ permissions: "r" }]);
      },
    );

    requiring({ versions: ">=1.18", labels: ["HugePages"] }).it(
      "a container with no huge pages of any size that it has not requested",
      async () => {
        const capacity = Object.keys((await node.object()).status?.capacity ?? {});
        const sizes = capacity
          .flatMap((name) => /^hugepages-(.+)/.exec(name)?.[1] ?? [])
          .map((size) => parseQuantity(size));
        node.assume(sizes.length > 0, "a kernel with huge pages");
        const { main } = await configsOf(pods.idle());

        // The CRI writes 2Mi as 2MB.
        const limits = main.linux?.resources?.hugepageLimits.map(({ pageSize, limit }) => [
          pageSize && parseQuantity(pageSize.replace(/B$/, "i")),
          limit,
        ]);
        expect(limits, "its limits by the size of a page").to.have.deep.members(sizes.map((size) => [size, 0]));
      },
    );

    requiring({ versions: ">=1.22", kubelet: STATIC_MEMORY, labels: ["MemoryManager"] }).it(
      "a Guaranteed container on the NUMA nodes that the Memory Manager has chosen",
      async () => {
        const { main } = await configsOf(pods.guaranteed({ cpu: "100m", memory: "32Mi" }));

        expect(main.linux?.resources?.cpusetMems, "its NUMA nodes").to.match(/^\d+$/);
      },
    );

    requiring({ versions: ">=1.30", labels: ["AppArmor", "AppArmorFields"] }).it(
      "a container with its pod's AppArmor profile",
      async () => {
        const securityContext = { appArmorProfile: { type: "Unconfined" } };
        const { main } = await configsOf(pods.idle({ spec: { securityContext } }));

        expect(main.linux?.securityContext).to.deep.include({ apparmor: { profileType: "Unconfined" } });
      },
    );

    requiring({ versions: ">=1.33", gates: ["ContainerStopSignals"] }).it(
      "a container with its stopSignal",
      async () => {
        const container = { lifecycle: { stopSignal: "SIGHUP" } };
        const { main } = await configsOf(pods.idle({ container, spec: { os: { name: "linux" } } }));

        expect(main.stopSignal).to.equal(CRI_SIGHUP);
      },
    );
  });
});
