import { expect, pods, requiring, useNode, type Pod, type TestNode } from "nodeproof";
import { NO_FS_GROUP } from "../support/assumptions.js";
import { checkSeen, inspect } from "../support/inspect.js";
import { checkRefusalIsShown, expectRefused, startOf, untilWarning } from "../support/starts.js";
import { RUNTIME } from "../support/labels.js";

const STRICT_GROUPS = { versions: ">=1.31", gates: ["SupplementalGroupsPolicy"] };
const USER_NAMESPACES = { versions: ">=1.30", gates: ["UserNamespacesSupport"] };

const STRICT = { securityContext: { runAsUser: 1001, runAsGroup: 2001, supplementalGroupsPolicy: "Strict" } };

/** An annotation named the profile until 1.30 brought a field for it. */
function confinedPod(node: TestNode, localhostProfile: string): Pod {
  const securityContext = { appArmorProfile: { type: "Localhost", localhostProfile } };
  if (node.version.is(">=1.30")) return pods.idle({ container: { securityContext } });
  const annotations = { "container.apparmor.security.beta.kubernetes.io/main": `localhost/${localhostProfile}` };
  return { ...pods.idle(), metadata: { generateName: "confined-", annotations } };
}

// A node that lacks one of these protections must say so, and never run the pod without it.
describe("SecurityContext", () => {
  const node = useNode({ ...RUNTIME, access: "pods" });

  requiring({
    labels: ["AppArmor", "AppArmorFields"],
    formerTitle: "SecurityContext does not start a container whose AppArmor profile the node has not loaded",
  }).it("does not start a container whose AppArmor profile the node cannot enforce", async () => {
    const pod = await node.submit(confinedPod(node, "nodeproof-absent"));

    expect(await startOf(pod)).to.match(/^(AppArmor|CreateContainerError): .*apparmor/is);
    await checkRefusalIsShown(pod, "main", /apparmor/i);
  });

  requiring({
    ...STRICT_GROUPS,
    needs: { features: { supplementalGroupsPolicy: true } },
    formerTitle:
      "SecurityContext runs a pod with the Strict supplementalGroupsPolicy only if the node declares the feature",
    ...NO_FS_GROUP,
  }).it("runs a pod with the Strict supplementalGroupsPolicy in its own group alone", async () => {
    checkSeen((await inspect(node, { groups: "id -G" }, { spec: STRICT })).seen, { groups: "2001" });
  });

  // While the feature was alpha, such a pod ran under Merge.
  requiring({ ...STRICT_GROUPS, versions: ">=1.33", needs: { features: { supplementalGroupsPolicy: false } } }).it(
    "rejects a pod with the Strict supplementalGroupsPolicy where the runtime lacks it",
    async () => {
      const pod = await node.submit(pods.idle({ spec: STRICT }));

      await expectRefused(pod, "main", "SupplementalGroupsPolicyNotSupported", /Strict/);
    },
  );

  requiring({
    ...USER_NAMESPACES,
    needs: { features: { userNamespaces: true } },
    formerTitle: "SecurityContext runs a pod with hostUsers false only in a user namespace of its own",
  }).it("runs a pod with hostUsers false in a user namespace of its own", async () => {
    const commands = { "the host's id of root": "awk '$1 == 0 { print $2 }' /proc/self/uid_map" };
    const { seen } = await inspect(node, commands, { spec: { hostUsers: false } });

    checkSeen(seen, { "the host's id of root": /^[1-9]\d{4,}$/ });
  });

  requiring({ ...USER_NAMESPACES, needs: { features: { userNamespaces: false } } }).it(
    "leaves a pod with hostUsers false Pending, with a warning, where the runtime has no user namespaces",
    async () => {
      const pod = await node.submit(pods.idle({ spec: { hostUsers: false } }));
      await untilWarning(pod, "FailedCreatePodSandBox", /user ?namespace|runtime handler/i);

      expect((await pod.status()).phase).to.equal("Pending");
    },
  );
});
