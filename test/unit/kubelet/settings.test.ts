import { expect } from "chai";
import { askedFields } from "../../../lib/kubelet/settings.js";

describe("the fields that settings ask for", () => {
  it("leave out what is removed, and a map from which entries are only removed", () => {
    const kubelet = {
      maxPods: null,
      evictionHard: { "memory.available": null },
      logging: { options: { json: { splitStream: null } } },
      kubeReserved: { cpu: null, memory: "1Gi" },
    };

    expect(askedFields({ kubelet })).to.eql({ kubeReserved: { memory: "1Gi" } });
  });

  it("keep a map that is given empty, and values that are zero", () => {
    const kubelet = { evictionHard: {}, clusterDNS: [], readOnlyPort: 0, failSwapOn: false };

    expect(askedFields({ kubelet })).to.eql(kubelet);
  });
});
