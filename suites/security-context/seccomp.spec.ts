import { check, expect, pods, requiring, useNode, type Container } from "nodeproof";
import { checkByContainer, checkSeen, inspect } from "../support/inspect.js";
import { EVERY_KIND } from "../support/container-kinds.js";
import { expectRefused, refusalOf, startOf } from "../support/starts.js";
import { RUNTIME } from "../support/labels.js";

const COMMANDS = {
  mode: "awk '/^Seccomp:/ { print $2 }' /proc/self/status",
  mkdir: "mkdir /tmp/folder && echo done",
};
const FILTERED = { mode: "2", mkdir: "done" };
const UNCONFINED = { mode: "0", mkdir: "done" };

const NO_MKDIR = {
  defaultAction: "SCMP_ACT_ALLOW",
  syscalls: [{ names: ["mkdir", "mkdirat"], action: "SCMP_ACT_ERRNO" }],
};

function profile(type: string, localhostProfile?: string): Pick<Container, "securityContext"> {
  return { securityContext: { seccompProfile: { type, localhostProfile } } };
}

describe("SecurityContext", () => {
  const node = useNode({ ...RUNTIME, access: "pods", versions: ">=1.19" });

  it("filters the system calls of every kind of container under the pod's RuntimeDefault seccomp profile", async () => {
    const { seen } = await inspect(node, COMMANDS, {
      kinds: EVERY_KIND,
      spec: profile("RuntimeDefault"),
      restricted: false,
    });

    checkSeen(seen, FILTERED);
  });

  requiring({ access: "host" }).it(
    "lifts the pod's seccomp profile for a container that is Unconfined or privileged",
    async () => {
      const others = { unconfined: profile("Unconfined"), privileged: { securityContext: { privileged: true } } };
      const { seen } = await inspect(node, COMMANDS, { others, spec: profile("RuntimeDefault") });

      checkByContainer(seen, { main: FILTERED, unconfined: UNCONFINED, privileged: UNCONFINED });
    },
  );

  it("filters a container with no seccomp profile only if the kubelet has seccompDefault", async () => {
    const { seccompDefault } = await node.configz();
    const { seen } = await inspect(node, COMMANDS, { others: { own: profile("RuntimeDefault") }, restricted: false });

    checkByContainer(seen, { main: seccompDefault === true ? FILTERED : UNCONFINED, own: FILTERED });
  });

  requiring({
    access: "exclusive",
    versions: ">=1.25",
    labels: ["SeccompDefault"],
    kubelet: { seccompDefault: true },
  }).it("applies RuntimeDefault under seccompDefault to every kind of container that is not Unconfined", async () => {
    const { seen } = await inspect(node, COMMANDS, { kinds: EVERY_KIND, others: { out: profile("Unconfined") } });
    const { out = {}, ...kinds } = seen;

    checkSeen(kinds, FILTERED);
    checkSeen({ out }, UNCONFINED);
  });

  requiring({
    access: "exclusive",
    files: { "/var/lib/kubelet/seccomp/nodeproof/no-mkdir.json": JSON.stringify(NO_MKDIR) },
  }).it("enforces a Localhost seccomp profile from the kubelet's folder, also on an exec", async () => {
    const spec = profile("Localhost", "nodeproof/no-mkdir.json");
    const { pod, seen } = await inspect(node, COMMANDS, { spec, others: { own: profile("RuntimeDefault") } });

    checkByContainer(seen, { main: { mode: "2", mkdir: /Operation not permitted/ }, own: FILTERED });
    expect((await pod.exec(["mkdir", "/tmp/other"])).stderr, "an exec").to.include("Operation not permitted");
  });

  it("does not start a container whose Localhost seccomp profile is missing or has an empty name", async () => {
    const missing = await node.submit(pods.idle({ container: profile("Localhost", "nodeproof/absent.json") }));
    await expectRefused(missing, "main", "CreateContainerError", /nodeproof\/absent\.json/);
    const submitted = node.submit(pods.idle({ container: profile("Localhost", "") }));
    const refusal = await refusalOf(submitted);
    const outcome = refusal === "accepted" ? await startOf(await submitted, "main", /localhostProfile/) : refusal;

    check("the start with an empty name", outcome, (it) => it.to.match(/localhostProfile/));
  });
});
