import { DraDriver, pods, requiring, restartContainer, useNode, type Container } from "nodeproof";
import { idleContainer } from "../support/container-kinds.js";
import { DISRUPTIVE } from "../support/drivers.js";
import { checkByContainer, readingScript, readingsOf } from "../support/inspect.js";
import { RUNTIME } from "../support/labels.js";
import { DRA } from "./support.js";

/** Each device sets a variable to the name of its request. */
const first = readingScript({ requests: "env | sed -n 's/^WIDGET_[0-9]*=//p' | sort | xargs" });

describe("DRA", () => {
  const node = useNode(DRA);
  useNode({ ...RUNTIME, needs: { features: { cdiDevices: true } } });

  it("gives each container the CDI devices of the claims and the requests that it names, and no others", async () => {
    const driver = await new DraDriver(node).start();
    const claims = { pair: await driver.claim({ left: driver, right: driver }), single: await driver.claim() };
    const naming = (...named: { name: string; request?: string }[]): Partial<Container> => ({
      resources: { claims: named },
    });
    const initContainers = [pods.container("init", { script: first, ...naming({ name: "single" }) })];
    const manifest = driver.pod(claims, { first, spec: { initContainers } });
    manifest.spec?.containers.push(
      idleContainer("part", first, naming({ name: "pair", request: "right" })),
      idleContainer("none", first),
    );
    const pod = await node.submit(manifest);

    const wanted = { init: "widget", main: "left right widget", part: "right", none: "" };
    for (const [name, requests] of Object.entries(wanted))
      checkByContainer({ [name]: await readingsOf(pod, name) }, { [name]: { requests } });
  });

  requiring(DISRUPTIVE).it(
    "gives a container its CDI devices again when it restarts under a new kubelet, with the driver away",
    async () => {
      const driver = await new DraDriver(node).start();
      const pod = await node.run(
        driver.pod({ widget: await driver.claim() }, { first, spec: { restartPolicy: "Always" } }),
      );
      await driver.stop();
      await node.kubelet.restart();
      await restartContainer(pod);

      checkByContainer({ main: await readingsOf(pod) }, { main: { requests: "widget" } });
    },
  );
});
