import { check, checkEach, pods, requiring, uniqueName, useNode } from "nodeproof";
import { checkSeen, inspect } from "../support/inspect.js";
import { STATIC_POLICY } from "../support/static-policies.js";

const UMASK_FILE = "/run/systemd/system/kubelet.service.d/90-nodeproof-umask.conf";

/** The modes that a container sees, whatever its user. They are all root's. */
const IN_CONTAINER = {
  "/etc/hosts": "644",
  "/dev/termination-log": "666",
  "/disk": "777",
  "/memory": "1777",
  "/part": "777",
  "/config/nested": "755",
  "/config/key": "644",
  "/secret/key": "644",
  "/downward/name": "644",
};

/** These hold keys, Secrets or what the kubelet has granted, so only root may write them, and some only root may read. */
const PRIVATE = ["pki/kubelet.key", "pki/kubelet-client-current.pem", "cpu_manager_state"];
const CLOSED = ["plugins", "plugins_registry", "pod-resources", "device-plugins"];

describe("Volumes", () => {
  const node = useNode();

  async function restartWithUmask(umask: string): Promise<void> {
    node.defer(async () => {
      await node.sh('rm -f "$1"; systemctl daemon-reload', UMASK_FILE);
      await node.kubelet.restart();
    });
    const script = `mkdir -p "$(dirname "$1")"; printf '[Service]\\nUMask=%s\\n' "$2" >"$1"; systemctl daemon-reload`;
    await node.sh(script, UMASK_FILE, umask);
    await node.kubelet.restart();
  }

  for (const umask of ["0022", "0077"]) {
    requiring({ labels: ["Disruptive"] }).it(
      `and the kubelet's other files for a container have their modes under the umask ${umask}`,
      async () => {
        await restartWithUmask(umask);
        const name = uniqueName("source");
        const collection = `/api/v1/namespaces/${node.namespace}`;
        await node.create(`${collection}/configmaps`, { metadata: { name }, data: { key: "text" } });
        await node.create(`${collection}/secrets`, { metadata: { name }, stringData: { key: "of the modes" } });
        const volumes = {
          disk: {},
          memory: { emptyDir: { medium: "Memory" } },
          config: { configMap: { name, items: ["key", "nested/key"].map((path) => ({ key: "key", path })) } },
          secret: { secret: { secretName: name } },
          downward: { downwardAPI: { items: [{ path: "name", fieldRef: { fieldPath: "metadata.name" } }] } },
        };
        const volumeMounts = [
          ...Object.keys(volumes).map((volume) => ({ name: volume, mountPath: `/${volume}` })),
          { name: "disk", mountPath: "/part", subPath: "made/by/the/kubelet" },
        ];
        const paths = Object.entries(IN_CONTAINER);
        const commands = Object.fromEntries(paths.map(([path]) => [path, `stat -L -c '%a %u:%g' ${path}`]));
        const container = { volumeMounts, securityContext: { runAsUser: 1001 } };
        const { seen } = await inspect(node, commands, { volumes, container });

        checkSeen(seen, Object.fromEntries(paths.map(([path, mode]) => [path, `${mode} 0:0`])));
      },
    );
  }

  requiring(STATIC_POLICY).it(
    "and the kubelet's keys, checkpoints and logs are closed to other users of the node",
    async () => {
      const pod = await node.run(pods.idle({ volumes: { disk: {} } }));
      const log = `/var/log/pods/${pod.namespace}_${pod.name}_${pod.uid}`;
      const forbidden: [path: string, bits: number][] = [
        ...PRIVATE.map((path): [string, number] => [path, 0o077]),
        ...CLOSED.map((path): [string, number] => [path, 0o022]),
        ["pods", 0o027],
        [log, 0o022],
        [`${log}/main/0.log`, 0o027],
      ];
      const script = 'cd /var/lib/kubelet; stat -L -c "%a %u" "$@"';
      const lines = (await node.sh(script, ...forbidden.map(([path]) => path))).split("\n");

      checkEach([...forbidden.entries()], ([index, [path, bits]]) => {
        const [mode = "", owner] = lines[index]?.split(" ") ?? [];
        const name = path.replace(log, "the pod's logs");
        check(`the owner of ${name}`, owner, (it) => it.to.equal("0"));
        check(`the excess of the mode of ${name}`, (parseInt(mode, 8) & bits).toString(8), (it) => it.to.equal("0"));
      });
    },
  );
});
