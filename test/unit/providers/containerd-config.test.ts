import { expect } from "chai";
import { parse } from "smol-toml";
import { ContainerdConfig } from "../../../lib/providers/kind/node/containerd-config.js";

const plain = (toml: string) => JSON.parse(JSON.stringify(parse(toml)));

const VERSION_2 = `
version = 2
[plugins."io.containerd.gc.v1.scheduler"]
pause_threshold = 1.0
mutation_threshold = 100
[plugins."io.containerd.grpc.v1.cri".containerd]
snapshotter = "fuse-overlayfs"
default_runtime_name = "mine"
runtimes.mine = { runtime_type = "io.containerd.runc.v2", options = { SystemdCgroup = true, BinaryName = "crun" } }
runtimes.sandboxed = { runtime_type = "io.containerd.runsc.v1" }
[plugins."io.containerd.grpc.v1.cri".registry.mirrors]
"old.test" = { endpoint = ["https://new.test/", "http://cache.test:5000/v2/old"] }
"*" = { endpoint = ["https://any.test"] }`;

const VERSION_3 = `
version = 3
plugins."io.containerd.cri.v1.images".snapshotter = "native"
plugins."io.containerd.cri.v1.runtime".containerd.runtimes.runc.runtime_type = "io.containerd.runc.v2"`;

describe("containerd's config", () => {
  it("gives the snapshotter, the OCI runtime and the cgroup driver in either version", () => {
    const facts = (toml: string) => {
      const { snapshotter, ociRuntime, cgroupDriver } = new ContainerdConfig(toml);
      return [snapshotter, ociRuntime, cgroupDriver];
    };

    expect(facts(VERSION_2)).to.eql(["fuse-overlayfs", "crun", "systemd"]);
    expect(facts(VERSION_3)).to.eql(["native", "runc", "cgroupfs"]);
  });

  it("runs all pods by an OCI runtime that is given alone, and makes a handler of crun beside runc", () => {
    const given = (toml: string, ...programs: string[]) => new ContainerdConfig(toml).withOciRuntimes(programs);
    const both = given(VERSION_3, "runc", "crun")!;

    expect(new ContainerdConfig(given(VERSION_3, "containerd", "crun")!).ociRuntime).to.equal("crun");
    expect(new ContainerdConfig(given(VERSION_2, "runc")!)).to.include({ ociRuntime: "runc", cgroupDriver: "systemd" });
    expect(plain(both).plugins["io.containerd.cri.v1.runtime"].containerd.runtimes).to.eql({
      runc: { runtime_type: "io.containerd.runc.v2" },
      crun: { runtime_type: "io.containerd.runc.v2", options: { BinaryName: "crun" } },
    });
    expect([given(both, "runc", "crun"), given(VERSION_3, "runc"), given(VERSION_3, "ctr")].filter(Boolean)).to.eql([]);
  });

  it("moves its mirrors into the hosts folder, and changes nothing else", () => {
    const { config, hosts } = new ContainerdConfig(VERSION_2).withHostsFolder()!;
    const expected = plain(VERSION_2);
    expected.plugins["io.containerd.grpc.v1.cri"].registry = { config_path: "/etc/containerd/certs.d" };

    expect(plain(config)).to.eql(expected);
    expect(config).to.include("pause_threshold = 1.0\nmutation_threshold = 100\n");
    expect(hosts).to.have.keys(
      "/etc/containerd/certs.d/old.test/hosts.toml",
      "/etc/containerd/certs.d/_default/hosts.toml",
    );
    expect(plain(hosts["/etc/containerd/certs.d/old.test/hosts.toml"]!).host).to.eql({
      "https://new.test/": { capabilities: ["pull", "resolve"] },
      "http://cache.test:5000/v2/old": { capabilities: ["pull", "resolve"], override_path: true },
    });
    expect(new ContainerdConfig(config).withHostsFolder(), "a second change").to.equal(undefined);
  });

  it("gets the hosts folder and the cgroup driver where its version keeps them", () => {
    expect(
      plain(new ContainerdConfig(VERSION_3).withHostsFolder()!.config).plugins["io.containerd.cri.v1.images"].registry,
    ).to.have.key("config_path");
    expect(plain(new ContainerdConfig(VERSION_3).cgroupDriverPatch("systemd")).plugins).to.eql({
      "io.containerd.cri.v1.runtime": { containerd: { runtimes: { runc: { options: { SystemdCgroup: true } } } } },
    });
    expect(new ContainerdConfig(VERSION_2).cgroupDriverPatch("cgroupfs"))
      .to.include("mine")
      .and.not.include("sandboxed");
  });
});
