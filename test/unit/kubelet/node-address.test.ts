import { expect } from "chai";
import { withPresentAddresses } from "../../../lib/kubelet/node-address.js";

const ADDRESSES = `3: veth1    inet 10.244.5.1/32 scope global veth1
9: eth0    inet 172.18.0.5/16 brd 172.18.255.255 scope global eth0
9: eth0    inet6 fc00:1::5/64 scope global nodad`;

describe("a kubelet's --node-ip", () => {
  const flags = (ip: string) => `KUBELET_KUBEADM_ARGS="--v=2 --node-ip=${ip}"`;

  it("follows the node's address in each family", () => {
    expect(withPresentAddresses(flags("fc00:1::3,172.18.0.50"), ADDRESSES)).to.equal(flags("fc00:1::5,172.18.0.5"));
  });

  it("stays when it is the node's, or names only a family", () => {
    for (const ip of ["172.18.0.5", "::", "0.0.0.0"])
      expect(withPresentAddresses(flags(ip), ADDRESSES)).to.equal(flags(ip));
  });
});
