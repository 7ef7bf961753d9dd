import type { ServerResponse } from "node:http";
import { expect } from "chai";
import { poll } from "../../../lib/base/poll.js";
import { KubeApi } from "../../../lib/kube/api.js";
import { Connection } from "../../../lib/kube/connection.js";
import { Follower, untilEmpty } from "../../../lib/kube/follower.js";
import { answer, serve, type Handler } from "../../support/mock-api-server.js";
import { temporaryFolder } from "../../support/temporary.js";

const PODS = "/api/v1/namespaces/n/pods";

describe("following objects", () => {
  const closers: (() => void)[] = [];
  afterEach(() => closers.splice(0).forEach((close) => close()));

  const pod = (resourceVersion: string, uid = "a") => ({ metadata: { name: uid, uid, resourceVersion } });
  type Pod = ReturnType<typeof pod>;
  const tell = (watch: ServerResponse, type: string, object: Pod) =>
    watch.write(`${JSON.stringify({ type, object })}\n`);

  async function apiOf(handle: Handler): Promise<KubeApi> {
    const { kubeconfig, close } = await serve(temporaryFolder(), handle);
    const ended = new AbortController();
    closers.push(() => ended.abort(), close);
    return new KubeApi(await Connection.open({ file: kubeconfig }), ended.signal);
  }

  function followerOf(api: KubeApi): Follower<Pod | undefined> {
    const follower = new Follower(api, PODS, () => api.find<Pod>(`${PODS}/a`));
    closers.push(() => follower.close());
    return follower;
  }

  it("reads once, takes later states from a watch, and ends that when it is closed", async () => {
    let reads = 0;
    let watch: ServerResponse | undefined;
    const follower = followerOf(
      await apiOf(({ searchParams }, response) => {
        if (!searchParams.has("watch")) return answer(response, 200, pod(String(++reads)));
        tell((watch = response), "MODIFIED", pod(`after ${searchParams.get("resourceVersion")}`));
      }),
    );
    const states = [await follower.next(30_000), await follower.next(30_000), await follower.next(10)];

    expect(states).to.eql([pod("1"), pod("after 1"), pod("after 1")]);
    expect(reads).to.equal(1);
    follower.close();
    await poll(() => expect(watch?.destroyed).to.equal(true), { patience: 30 });
  });

  it("reads the object again once it was deleted", async () => {
    let isGone = false;
    const follower = followerOf(
      await apiOf(({ searchParams }, response) => {
        if (!searchParams.has("watch")) return answer(response, isGone ? 404 : 200, pod("1"));
        isGone = true;
        tell(response, "DELETED", pod("2"));
      }),
    );
    expect([await follower.next(30_000), await follower.next(30_000)]).to.eql([pod("1"), undefined]);
  });

  it("goes on by reading where a watch is forbidden", async () => {
    let reads = 0;
    const follower = followerOf(
      await apiOf(({ searchParams }, response) =>
        searchParams.has("watch") ? answer(response, 403, {}) : answer(response, 200, pod(String(++reads))),
      ),
    );
    const states = [await follower.next(30_000), await follower.next(30_000), await follower.next(10)];
    expect(states).to.eql([pod("1"), pod("2"), pod("3")]);
  });

  it("finds a collection empty only when what came meanwhile has gone too", async () => {
    let hasToldAll = false;
    const api = await apiOf(({ searchParams }, response) => {
      if (!searchParams.has("watch")) return answer(response, 200, { ...pod("1"), items: [pod("1")] });
      tell(response, "ADDED", pod("2", "b"));
      tell(response, "DELETED", pod("3"));
      setTimeout(() => ((hasToldAll = true), tell(response, "DELETED", pod("4", "b"))), 200);
    });
    await untilEmpty(api, PODS, api.signal);
    expect(hasToldAll).to.equal(true);
  });
});
