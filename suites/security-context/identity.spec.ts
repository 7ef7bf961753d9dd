import { expect, pods, requiring, restartContainer, sidecar, useNode } from "nodeproof";
import { addEphemeral, EVERY_KIND, kindsOn } from "../support/container-kinds.js";
import { checkByContainer, checkSeen, inspect, readingsOf } from "../support/inspect.js";
import { CONFORMANCE, CONFORMANCE_SMOKE, RUNTIME } from "../support/labels.js";
import { loadImages } from "../support/own-images.js";
import { expectRefused, STARTED, startOf } from "../support/starts.js";

const IDS = { user: "id -u", group: "id -g", groups: "id -G | tr ' ' '\\n' | sort -nu | xargs" };
const REFUSED = "CreateContainerConfigError";
const UNRESTRICTED = { restricted: false };

describe("SecurityContext", () => {
  const node = useNode({ ...RUNTIME, access: "pods" });

  requiring(CONFORMANCE).it("runs a container as runAsUser 65534, also after a restart", async () => {
    const container = { securityContext: { runAsUser: 65534 } };
    // Nothing else may set the user here.
    const { pod, seen } = await inspect(node, IDS, { container, spec: { restartPolicy: "Always" }, ...UNRESTRICTED });
    await restartContainer(pod);

    checkSeen({ ...seen, restarted: await readingsOf(pod) }, { user: "65534" });
  });

  requiring(CONFORMANCE_SMOKE).it("runs a container as runAsUser 0 and runAsGroup 0, over the pod's", async () => {
    const { seen } = await inspect(node, IDS, {
      container: { securityContext: { runAsUser: 0, runAsGroup: 0 } },
      spec: { securityContext: { runAsUser: 1001, runAsGroup: 2001 } },
      ...UNRESTRICTED,
    });

    checkSeen(seen, { user: "0", group: "0" });
  });

  it("gives every kind of container the pod's user, group, supplementalGroups and fsGroup", async () => {
    const securityContext = { runAsUser: 1001, runAsGroup: 2001, supplementalGroups: [3001, 3002], fsGroup: 4001 };
    const { seen } = await inspect(node, IDS, { kinds: EVERY_KIND, spec: { securityContext } });

    checkSeen(seen, { user: "1001", group: "2001", groups: "2001 3001 3002 4001" });
  });

  it("lets a container replace the pod's user or group alone, up to the highest id", async () => {
    const highest = 2 ** 31 - 1;
    const { seen } = await inspect(node, IDS, {
      others: {
        user: { securityContext: { runAsUser: highest } },
        group: { securityContext: { runAsGroup: highest } },
      },
      spec: { securityContext: { runAsUser: 1001, runAsGroup: 2001 } },
    });

    checkByContainer(seen, {
      main: { user: "1001", group: "2001" },
      user: { user: `${highest}`, group: "2001" },
      group: { user: "1001", group: `${highest}` },
    });
  });

  it("refuses root under runAsNonRoot, whether runAsUser or the image asks for it, unless a container opts out", async () => {
    const containers = [
      pods.container("asked", { securityContext: { runAsUser: 0 } }),
      pods.container("image"),
      pods.container("other", { securityContext: { runAsUser: 1001 } }),
      pods.container("exempt", { securityContext: { runAsNonRoot: false } }),
    ];
    const manifest = pods.idle({ spec: { containers, securityContext: { runAsNonRoot: true } } });
    const pod = await node.submit(manifest, UNRESTRICTED);

    await expectRefused(pod, "asked", REFUSED, /non-root policy/);
    await expectRefused(pod, "image", REFUSED, /will run as root/);
    for (const [container, user] of Object.entries({ other: "1001", exempt: "0" })) {
      expect(await startOf(pod, container), `the start of ${container}`).to.equal(STARTED);
      expect(await pod.sh(IDS.user, container), `the user of ${container}`).to.equal(user);
    }
  });

  it("refuses root under runAsNonRoot in init, sidecar and ephemeral containers", async () => {
    const securityContext = { runAsNonRoot: true };
    const container = { securityContext: { runAsUser: 1001 } };
    const before = { init: [pods.container("init")], sidecar: [sidecar("sidecar")], ephemeral: [], main: [] };

    const refused = kindsOn(node, ["init", "sidecar", "ephemeral"]).map(async (kind) => {
      const manifest = pods.idle({ container, spec: { securityContext, initContainers: before[kind] } });
      const pod = await node.submit(manifest, UNRESTRICTED);
      if (kind === "ephemeral") {
        await pod.untilRunning();
        await addEphemeral(node, pod, pods.container(kind), UNRESTRICTED);
      }
      await expectRefused(pod, kind, REFUSED, /will run as root/);
    });
    await Promise.all(refused);
  });

  requiring({ access: "exclusive" }).it(
    "runs a container as its image's user, whom runAsNonRoot accepts by number and not by name",
    async () => {
      const { named, numeric } = await loadImages(node, { named: { User: "app" }, numeric: { User: "1234" } });
      const securityContext = { runAsNonRoot: true };
      const { pod, seen } = await inspect(node, IDS, {
        container: { image: named },
        others: { numeric: { image: numeric, securityContext }, replaced: { securityContext: { runAsUser: 1001 } } },
        spec: { restartPolicy: "Always", securityContext: { supplementalGroups: [3001] } },
      });
      await restartContainer(pod);
      const ofApp = { user: "1234", group: "2345", groups: "2345 3001 3456" };

      checkByContainer(
        { ...seen, restarted: await readingsOf(pod) },
        { main: ofApp, restarted: ofApp, numeric: { user: "1234" }, replaced: { user: "1001" } },
      );
      const unverifiable = await node.submit(pods.idle({ container: { image: named, securityContext } }));
      await expectRefused(unverifiable, "main", REFUSED, /non-numeric user/);
    },
  );
});
