import {
  eventually,
  expect,
  pods,
  present,
  requiring,
  restartContainer,
  uniqueName,
  useNode,
  type TestPod,
} from "nodeproof";
import { bareId } from "../support/container-id.js";
import { EVERY_KIND } from "../support/container-kinds.js";
import { checkSeen, inspect } from "../support/inspect.js";
import { RUNTIME } from "../support/labels.js";
import { createClass } from "../support/runtime-classes.js";
import { expectRefused, untilWarning } from "../support/starts.js";

const CONFIG = "/etc/containerd/config.toml";

/** runc as it was before it could say what it supports. */
const SILENT_RUNC = '#!/bin/sh\n[ "$1" != features ] || exit 1\nexec runc "$@"\n';

/** Appends the handler $2, which runs the program $3 under the cgroup driver of the others. */
const ADD_HANDLER = `
  plugin=io.containerd.grpc.v1.cri
  if grep -Eq '^version *= *[3-9]' "$1"; then plugin=io.containerd.cri.v1.runtime; fi
  systemd=false
  if grep -Eq 'SystemdCgroup *= *true' "$1"; then systemd=true; fi
  chmod 755 "$3"
  printf '\\n[plugins."%s".containerd.runtimes.%s]\\nruntime_type = "io.containerd.runc.v2"\\n' "$plugin" "$2" >>"$1"
  printf 'options = { BinaryName = "%s", SystemdCgroup = %s }\\n' "$3" "$systemd" >>"$1"`;

describe("Containers", () => {
  const node = useNode({ versions: ">=1.31", labels: ["RuntimeClass", ...RUNTIME.labels] });

  /** Each OCI runtime keeps a file of its own name and form for a container that it runs. */
  async function ociRuntimeOf(pod: TestPod, container = "main"): Promise<string> {
    const id = bareId((await pod.containerStatus(container)).containerID);
    const files = (await node.sh('ls /run/containerd/runc/k8s.io/"$1"', id)).split("\n");
    return files.includes("state.json") ? "runc" : files.includes("status") ? "crun" : files.join();
  }

  requiring({ needs: { handler: "crun" } }).it(
    "runs every container of a pod by the handler of its RuntimeClass, also after restarts",
    async () => {
      const classes = { crun: await createClass(node, "crun"), runc: await createClass(node, "runc") };
      const spec = { runtimeClassName: classes.crun, restartPolicy: "Always", securityContext: { runAsUser: 1001 } };
      const [{ pod, seen }, other] = await Promise.all([
        inspect(node, { user: "id -u" }, { kinds: EVERY_KIND, spec }),
        node.run(pods.idle({ spec: { runtimeClassName: classes.runc } })),
      ]);
      checkSeen(seen, { user: "1001" });
      for (const container of ["sidecar", "main", "ephemeral"])
        expect(await ociRuntimeOf(pod, container), `the runtime of ${container}`).to.equal("crun");
      expect(await ociRuntimeOf(other), "the runtime of the other pod").to.equal("runc");

      await node.kubelet.restart();
      await restartContainer(pod);
      expect(await ociRuntimeOf(pod), "the runtime after the restarts").to.equal("crun");
    },
  );

  requiring({
    versions: ">=1.33",
    labels: ["Disruptive", "UserNamespacesSupport", "RecursiveReadOnlyMounts"],
    needs: { features: { userNamespaces: true, recursiveReadOnlyMounts: true }, programs: ["containerd", "runc"] },
  }).it(
    "does not run a pod without a protection that its own handler lacks, though the default one has it",
    async () => {
      const handler = uniqueName("silent");
      const program = `/usr/local/bin/${handler}`;
      const original = await node.readFile(CONFIG);
      await node.writeFile(program, SILENT_RUNC);
      const created: TestPod[] = [];
      node.defer(async () => {
        // The runtime can remove a sandbox only while it knows its handler.
        await Promise.all(created.map((pod) => pod.delete().then(() => pod.untilGone())));
        await node.sh('printf "%s\\n" "$2" >"$1"', CONFIG, original);
        await node.runtime.restart();
      });
      await node.sh(ADD_HANDLER, CONFIG, handler, program);
      await node.runtime.restart();
      await eventually("the Node declares the handler, with no feature", async () => {
        const declared = (await node.object()).status?.runtimeHandlers?.find(({ name }) => name === handler);
        expect(Object.values(present(declared, "the handler").features ?? {})).to.not.include(true);
      });
      const runtimeClassName = await createClass(node, handler);
      const mounting = (recursiveReadOnly: string): Promise<TestPod> => {
        const volumeMounts = [{ name: "data", mountPath: "/data", readOnly: true, recursiveReadOnly }];
        return node.submit(
          pods.idle({ volumes: { data: {} }, container: { volumeMounts }, spec: { runtimeClassName } }),
        );
      };
      const [ownUsers, enabled, ifPossible] = await Promise.all([
        node.submit(pods.idle({ spec: { runtimeClassName, hostUsers: false } })),
        mounting("Enabled"),
        mounting("IfPossible"),
      ]);
      created.push(ownUsers, enabled, ifPossible);

      const { volumeMounts } = await ifPossible.untilContainerRunning();
      expect(volumeMounts?.[0]?.recursiveReadOnly, "the mode under IfPossible").to.equal("Disabled");
      await expectRefused(enabled, "main", "CreateContainerConfigError", /recursive read-only/);
      await untilWarning(ownUsers, "FailedCreatePodSandBox", /user ?namespace/i);
      expect((await ownUsers.status()).phase, "the phase with hostUsers false").to.equal("Pending");
    },
  );
});
