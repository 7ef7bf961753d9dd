import { expect } from "chai";
import { PodStarts } from "../../../lib/sdk/waits/pod-starts.js";

const PATH = "/api/v1/namespaces/test/pods/pod";
const metadata = { uid: "1", namespace: "test", name: "pod" };

describe("the starts of a spec's pods", () => {
  it("date the rejection of a pod that had run from when it was seen, since an earlier read could not show it", async () => {
    let now = 0;
    const starts = new PodStarts(() => now);
    async function* changes() {
      yield { object: { metadata, status: { phase: "Running", containerStatuses: [{ containerID: "1" }] } } };
      for (now of [20, 30]) yield { object: { metadata, status: { phase: "Failed", reason: "Evicted" } } };
    }
    for await (const change of starts.observing(changes())) expect(change.object.metadata).to.equal(metadata);

    expect([19, 21].map((before) => starts.rejectionOf(PATH, before)?.reason)).to.eql([undefined, "Evicted"]);
  });
});
