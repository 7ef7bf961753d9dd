import { expect, pods, requiring, useNode } from "nodeproof";
import { checkSeen, readingScript, readingsOf } from "../support/inspect.js";
import { expectRefused, startOf, untilWarning } from "../support/starts.js";

// A node that lacks one of these protections must say so, and never run the pod without it.
describe("SecurityContext", () => {
  const node = useNode({ access: "pods" });

  requiring({ versions: ">=1.30", labels: ["AppArmorFields"] }).it(
    "does not start a container whose AppArmor profile the node has not loaded",
    async () => {
      const securityContext = { appArmorProfile: { type: "Localhost", localhostProfile: "nodeproof-absent" } };
      const pod = await node.submit(pods.idle({ container: { securityContext } }));

      expect(await startOf(pod)).to.match(/^(AppArmor|CreateContainerError): .*apparmor/is);
    },
  );

  requiring({ versions: ">=1.33", labels: ["SupplementalGroupsPolicy"] }).it(
    "runs a pod with the Strict supplementalGroupsPolicy only if the node declares the feature",
    async () => {
      const securityContext = { runAsUser: 1001, runAsGroup: 2001, supplementalGroupsPolicy: "Strict" };
      const first = readingScript({ groups: "id -G" });
      const pod = await node.submit(pods.idle({ first, spec: { securityContext } }));

      if ((await node.object()).status?.features?.supplementalGroupsPolicy)
        checkSeen({ main: await readingsOf(pod) }, { groups: "2001" });
      else await expectRefused(pod, "main", "SupplementalGroupsPolicyNotSupported", /Strict/);
    },
  );

  requiring({ versions: ">=1.33", labels: ["UserNamespacesSupport"] }).it(
    "runs a pod with hostUsers false only in a user namespace of its own",
    async () => {
      const first = readingScript({ "the host's id of root": "awk '$1 == 0 { print $2 }' /proc/self/uid_map" });
      const pod = await node.submit(pods.idle({ first, spec: { hostUsers: false } }));
      const { runtimeHandlers = [] } = (await node.object()).status ?? {};

      if (runtimeHandlers.some(({ name, features }) => !name && features?.userNamespaces)) {
        checkSeen({ main: await readingsOf(pod) }, { "the host's id of root": /^[1-9]\d{4,}$/ });
      } else {
        await untilWarning(pod, "FailedCreatePodSandBox", /user ?namespace|runtime handler/i);
        expect((await pod.status()).phase).to.equal("Pending");
      }
    },
  );
});
