import { expect, pods, requiring, useNode, type StoredObject } from "nodeproof";
import { CONFORMANCE } from "../../support/labels.js";
import { checkSeen, readingScript, readingsOf, type Readings } from "../../support/inspect.js";
import { environments, literals, PROCESS, variablesIn } from "../support/process.js";

type Service = StoredObject & { spec: { clusterIP: string; ports: { port: number }[] } };

const PORTS = [
  { name: "web-ui", port: 8080, targetPort: 80 },
  { name: "stats", port: 8125, protocol: "UDP" },
];

describe("Containers", () => {
  const node = useNode({ access: "pods" });

  function createService(name: string, spec: object): Promise<Service> {
    return node.create<Service>(`/api/v1/namespaces/${node.namespace}/services`, { metadata: { name }, spec });
  }

  /** The kubelet may hear of a pod before a Service. As the docs advise, the container then exits and is restarted. */
  async function linkedVariables(): Promise<Readings> {
    const script = `[ -n "$MY_SHOP_SERVICE_HOST" ] || exit 1\n${readingScript(PROCESS)}`;
    const env = literals({ MY_SHOP_PORT_8125_UDP_PROTO: "mine", EXPANDED: "$(MY_SHOP_SERVICE_PORT)" });
    const spec = { enableServiceLinks: true, restartPolicy: "OnFailure" };
    const pod = await node.submit(pods.script(script, { container: { env }, spec }));
    await pod.untilPhase("Succeeded");
    return variablesIn(await readingsOf(pod));
  }

  requiring(CONFORMANCE).it(
    "gives a container variables for the Services of its namespace that have an address",
    async () => {
      await createService("headless", { clusterIP: "None", ports: PORTS });
      await createService("external", { type: "ExternalName", externalName: "elsewhere.test" });
      const { clusterIP } = (await createService("my-shop", { ports: PORTS })).spec;
      const host = clusterIP.includes(":") ? `[${clusterIP}]` : clusterIP;
      const main = await linkedVariables();

      checkSeen(
        { main },
        {
          MY_SHOP_SERVICE_HOST: clusterIP,
          MY_SHOP_SERVICE_PORT: "8080",
          MY_SHOP_SERVICE_PORT_WEB_UI: "8080",
          MY_SHOP_SERVICE_PORT_STATS: "8125",
          MY_SHOP_PORT: `tcp://${host}:8080`,
          MY_SHOP_PORT_8080_TCP: `tcp://${host}:8080`,
          MY_SHOP_PORT_8080_TCP_PROTO: "tcp",
          MY_SHOP_PORT_8080_TCP_PORT: "8080",
          MY_SHOP_PORT_8080_TCP_ADDR: clusterIP,
          MY_SHOP_PORT_8125_UDP: `udp://${host}:8125`,
          MY_SHOP_PORT_8125_UDP_PROTO: "mine",
          EXPANDED: "8080",
        },
      );
      const services = Object.keys(main).filter((name) => name.endsWith("_SERVICE_HOST"));
      expect(services).to.have.members(["KUBERNETES_SERVICE_HOST", "MY_SHOP_SERVICE_HOST"]);
    },
  );

  it("gives a container only the API server's Service when enableServiceLinks is false", async () => {
    await createService("my-shop", { ports: PORTS });
    expect(await linkedVariables(), "the variables of a pod with links").to.have.property("MY_SHOP_PORT");
    const { spec } = await node.api.get<Service>("/api/v1/namespaces/default/services/kubernetes");
    const { seen } = await environments(node, { spec: { enableServiceLinks: false } });

    checkSeen(seen, {
      MY_SHOP_SERVICE_HOST: undefined,
      MY_SHOP_PORT: undefined,
      KUBERNETES_SERVICE_HOST: spec.clusterIP,
      KUBERNETES_SERVICE_PORT: String(spec.ports[0]?.port),
    });
  });
});
