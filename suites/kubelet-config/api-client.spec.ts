import {
  check,
  eventually,
  expect,
  pods,
  relayApiServer,
  useNode,
  type ApiRequest,
  type Call,
  type Calls,
} from "nodeproof";
import { gapsBetween } from "../support/units.js";

/** The default burst lets this many through at once. */
const REQUESTS = 8;

describe("KubeletConfig", () => {
  const node = useNode({ labels: ["Disruptive"] });

  /** Checks that the requests about some new pods come no faster than one at once, and then two in a second. */
  async function checkPaced(calls: Calls<ApiRequest>, methods: string[]): Promise<void> {
    const isCounted = ({ method, request }: Call<ApiRequest>): boolean =>
      methods.includes(method) && request.namespace === node.namespace;
    // A rejection takes no time, so nothing but the limit can pace its requests.
    const rejected = pods.idle({ spec: { nodeSelector: { "nodeproof.test/absent": "set" } } });
    await Promise.all(Array.from({ length: REQUESTS }, () => node.submit(rejected)));

    const times = await eventually(`the kubelet has sent ${REQUESTS} requests`, () => {
      const counted = calls.all.filter(isCounted);
      expect(counted).to.have.lengthOf.at.least(REQUESTS);
      return counted.map(({ arrivedAt }) => arrivedAt);
    });
    const gaps = gapsBetween(times);
    // A request that is delayed on its way shortens only the gap after it.
    const median = gaps.toSorted((a, b) => a - b)[Math.floor(gaps.length / 2)];
    check("the usual seconds between two requests", median, (it) => it.to.be.at.least(0.4));
  }

  it("sends events no faster than eventRecordQPS and eventBurst allow", async () => {
    const { calls } = await relayApiServer(node);
    await node.kubelet.reconfigure({ kubelet: { eventRecordQPS: 2, eventBurst: 1 } });

    await checkPaced(calls, ["create events"]);
  });

  it("sends other requests no faster than kubeAPIQPS and kubeAPIBurst allow", async () => {
    const { calls } = await relayApiServer(node);
    await node.kubelet.reconfigure({ kubelet: { kubeAPIQPS: 2, kubeAPIBurst: 1 } });

    await checkPaced(calls, ["get pods", "patch pods/status"]);
  });

  it("sends its objects in the encoding that contentType names", async () => {
    const { calls } = await relayApiServer(node);
    const nextEvent = async (): Promise<unknown> => {
      const since = calls.of("create events").length;
      await node.submit(pods.script("true"));
      await eventually("the kubelet has sent an event", () => calls.of("create events").length > since);
      return calls.of("create events").at(-1)?.request.body;
    };
    expect(await nextEvent(), "the JSON of an event by default").to.equal(undefined);
    await node.kubelet.reconfigure({ kubelet: { contentType: "application/json" } });

    expect(await nextEvent(), "the JSON of an event").to.include({ kind: "Event" });
  });
});
