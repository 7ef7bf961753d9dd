import {
  capacityOf,
  check,
  endContainer,
  eventually,
  expect,
  loggingPod,
  pods,
  relayApiServer,
  requiring,
  restartingPod,
  uniqueName,
  untilContainersWith,
  useNode,
  writeStaticPod,
  type ApiRequest,
  type Pod,
} from "nodeproof";
import { KeyObject } from "../support/key-object.js";
import { SMOKE } from "../support/labels.js";
import { untilRenewed } from "../support/lease.js";
import { untilWarning } from "../support/starts.js";

function reports(phase: string): (request: ApiRequest) => boolean {
  return ({ body }) => (body as Pod | undefined)?.status?.phase === phase;
}

describe("APIFaults", () => {
  const node = useNode({ labels: ["Disruptive"] });

  requiring(SMOKE).it("reports a pod's end although the writes of its status and events were refused", async () => {
    const { calls } = await relayApiServer(node);
    calls.inject({ method: ["create events", "patch events"], fail: 403 });
    const refusals = [403, 409, 500].map(async (status) => {
      const name = uniqueName(`refused-${status}`);
      const fault = calls.inject({ method: "patch pods/status", when: (it) => it.name === name, fail: status });
      const pod = await node.submit({ ...pods.script("true"), metadata: { name } });
      await eventually(`the kubelet has tried to report the end of ${name}`, () =>
        fault.calls.some(({ request }) => reports("Succeeded")(request)),
      );
      expect(await pod.status(), "its status meanwhile").to.include({ phase: "Pending" });
      fault.lift();

      await pod.untilPhase("Succeeded");
      expect(await pod.containerStatus()).to.include({ restartCount: 0 });
    });
    await Promise.all(refusals);
  });

  it("runs a pod and removes it although the answers to its status are lost and its deletion is refused", async () => {
    const { calls } = await relayApiServer(node);
    const lost = calls.inject({ method: "patch pods/status", loseAnswer: 504 });
    const pod = await node.run(pods.idle());
    await lost.untilMet();
    lost.lift();
    const refused = calls.inject({ method: "delete pods", times: 1, fail: 500 });
    await pod.delete();

    await pod.untilGone();
    expect(refused.calls, "the refused deletions").to.have.lengthOf(1);
  });

  for (const [what, method, when] of [
    ["status", "patch pods/status", reports("Succeeded")],
    ["deletion", "delete pods", undefined],
  ] as const) {
    it(`does not let a pod's late ${what} hit a new pod of the same name`, async () => {
      const { calls } = await relayApiServer(node);
      const metadata = { name: uniqueName("twice") };
      const late = calls.inject({ method, when, times: 1, hold: "request" });
      const old = await node.run({ ...pods.idle(), metadata });
      await (what === "deletion" ? old.delete() : endContainer(old));
      const call = await late.untilMet();
      await old.delete(0);
      const pod = await node.submit({ ...pods.idle(), metadata });
      late.lift();
      await eventually("the API server has answered the late request", () => call.outcome !== undefined);

      check("the answer to the late request", call.outcome, (it) => it.to.be.oneOf([409, 422]));
      expect((await pod.untilRunning()).metadata).to.include({ uid: pod.uid });
    });
  }

  it("renews its lease and reports the node's status after both were refused", async () => {
    const { calls } = await relayApiServer(node);
    const maxPods = (await capacityOf(node, "pods")) - 1;
    const faults = ["update leases", "patch nodes/status"].map((method) => calls.inject({ method, fail: 500 }));
    await node.kubelet.reconfigure({ kubelet: { maxPods, podsPerCore: null } });
    for (const fault of faults) await fault.untilMet(2);
    for (const fault of faults) fault.lift();

    await eventually("the Node has its new capacity", async () =>
      expect(await capacityOf(node, "pods")).to.equal(maxPods),
    );
    await untilRenewed(node, 1);
  });

  it("reports the status of its existing Node when it is forbidden to create one", async () => {
    const { calls } = await relayApiServer(node);
    const maxPods = (await capacityOf(node, "pods")) - 1;
    const forbidden = calls.inject({ method: "create nodes", fail: 403 });
    await node.kubelet.reconfigure({ kubelet: { maxPods, podsPerCore: null } });
    await forbidden.untilMet();
    const outcome = await eventually("the kubelet reports, or has been refused six times", async () => {
      if ((await capacityOf(node, "pods")) === maxPods) return "it reports";
      expect(forbidden.calls.length, "its tries").to.be.at.least(6);
      return "it only tries again";
    });

    check("what the kubelet does when it may not create its Node", outcome, (it) => it.to.equal("it reports"));
  });

  requiring({ kubelet: { syncFrequency: "3s" } }).it(
    "runs a static pod whose mirror pod is refused, and mirrors it once it may",
    async () => {
      const { calls } = await relayApiServer(node);
      const refused = calls.inject({ method: "create pods", fail: 403 });
      const marker = uniqueName("static");
      const file = await writeStaticPod(node, restartingPod({ first: `: ${marker}` }));
      await refused.untilMet();
      await untilContainersWith(node, marker, 1);
      refused.lift();

      expect(await file.untilMirrored()).to.have.nested.property("status.containerStatuses[0].restartCount", 0);
    },
  );

  it("starts no pod without an optional Secret that it is forbidden to read, and starts it once it may", async () => {
    const { calls } = await relayApiServer(node);
    const secret = await new KeyObject(node, "Secret").create({ key: "was refused at first" });
    const refused = calls.inject({ when: ({ name }) => name === secret.name, fail: 403 });
    const volumes = { secret: { secret: { secretName: secret.name, optional: true } } };
    const pod = await node.submit(loggingPod("ls /secret", { volumes }));
    await untilWarning(pod, "FailedMount", /secret/);
    expect(await pod.status(), "its status meanwhile").to.include({ phase: "Pending" });
    refused.lift();

    await pod.untilPhase("Succeeded");
    expect(await pod.logs()).to.equal("key\n");
  });
});
