import {
  check,
  CsiDriver,
  expect,
  nodeTime,
  pods,
  present,
  requiring,
  uniqueName,
  useNode,
  type CsiRequest,
} from "nodeproof";
import { DISRUPTIVE, requestsOf } from "../support/drivers.js";
import { CSI, podWith, PUBLISH, STAGE } from "./support.js";

const TOKENS = "csi.storage.k8s.io/serviceAccount.tokens";

interface Review {
  status: { authenticated?: boolean; user: { username?: string; extra?: Record<string, string[]> } };
}

describe("CSI", () => {
  const node = useNode(CSI);

  it("publishes a volume again and again if its driver requires that, and otherwise once", async () => {
    const [asking, other] = await Promise.all([
      new CsiDriver(node, { spec: { requiresRepublish: true } }).start(),
      new CsiDriver(node).start(),
    ]);
    await node.run(pods.idle({ volumes: { asking: await asking.claim(), other: other.inline() } }));
    await asking.calls.untilAnswered(PUBLISH, 4);

    expect(new Set(requestsOf(asking, PUBLISH).map(({ targetPath }) => targetPath)), "its paths").to.have.lengthOf(1);
    expect(requestsOf(asking, STAGE), "the calls to stage it").to.have.lengthOf(1);
    expect(requestsOf(other, PUBLISH), "the calls to publish the other").to.have.lengthOf(1);
  });

  it("keeps a volume's folder when a republish fails, so that a later one reaches the container", async () => {
    let content = "";
    // As a driver of certificates does, it mounts nothing, and has no file until it has been given one.
    const publish = async ({ targetPath = "" }: CsiRequest): Promise<void> =>
      void (await node.sh('mkdir -p "$1"; [ -z "$2" ] || echo "$2" >"$1/file"', targetPath, content));
    const driver = await new CsiDriver(node, {
      spec: { requiresRepublish: true },
      answers: { [PUBLISH]: publish },
    }).start();
    const pod = await node.run(podWith(driver.inline()));
    const failing = driver.calls.inject({ method: PUBLISH, fail: "Internal" });
    await failing.untilMet(2);

    const answered = driver.calls.of(PUBLISH, ({ outcome }) => outcome === "OK").length;
    content = "renewed";
    failing.lift();
    await driver.calls.untilAnswered(PUBLISH, answered + 1);
    check("the container's file", await pod.sh("cat /data/file 2>/dev/null || echo missing"), (it) =>
      it.to.equal("renewed"),
    );
  });

  requiring(DISRUPTIVE).it(
    "hands over a token of the pod for each audience, also after a restart of the kubelet",
    async () => {
      const tokenRequests = [{ audience: "vault", expirationSeconds: 600 }, { audience: "cloud" }];
      const driver = await new CsiDriver(node, { spec: { tokenRequests, requiresRepublish: true } }).start();
      const serviceAccountName = uniqueName("account");
      await node.create(`/api/v1/namespaces/${node.namespace}/serviceaccounts`, {
        metadata: { name: serviceAccountName },
      });
      const pod = await node.run(pods.idle({ volumes: { data: driver.inline() }, spec: { serviceAccountName } }));
      const review = async (token: string | undefined, audience: string): Promise<Review["status"]> => {
        const spec = { token, audiences: [audience] };
        return (await node.api.create<Review>("/apis/authentication.k8s.io/v1/tokenreviews", { spec })).status;
      };
      const expectTokens = async ({ volumeContext }: CsiRequest): Promise<void> => {
        const text = present(volumeContext?.[TOKENS], "the tokens");
        const tokens = JSON.parse(text) as Record<string, { token: string; expirationTimestamp: string }>;
        expect(Object.keys(tokens), "their audiences").to.have.members(["vault", "cloud"]);
        const { user } = await review(tokens.vault?.token, "vault");
        expect(user.username).to.equal(`system:serviceaccount:${node.namespace}:${serviceAccountName}`);
        expect(user.extra?.["authentication.kubernetes.io/pod-uid"]).to.deep.equal([pod.uid]);
        expect((await review(tokens.cloud?.token, "vault")).authenticated, "for another audience").not.to.equal(true);
        const secondsLeft = Date.parse(tokens.vault?.expirationTimestamp ?? "") / 1000 - (await nodeTime(node));
        expect(secondsLeft, "the seconds that it has left").to.be.within(0, 600);
      };
      await expectTokens((await driver.calls.untilAnswered(PUBLISH)).request);

      await node.kubelet.stop();
      const answered = driver.calls.of(PUBLISH, ({ outcome }) => outcome === "OK").length;
      await node.kubelet.start();
      await expectTokens((await driver.calls.untilAnswered(PUBLISH, answered + 2)).request);
    },
  );
});
