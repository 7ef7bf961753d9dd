import { expect } from "chai";
import { isOnLoopback, namesOf } from "../../../lib/providers/kind/image/references.js";

describe("an image reference", () => {
  it("goes through a mirror only if it is Docker Hub's", () => {
    const mirror = "mirror.test:5000/hub";

    expect(namesOf("docker.io/kindest/node:v1.34.3@sha256:ab", mirror)).to.eql([
      `${mirror}/kindest/node:v1.34.3@sha256:ab`,
    ]);
    expect(namesOf("docker.io/library/busybox:1.37", mirror)).to.eql([
      `${mirror}/busybox:1.37`,
      `${mirror}/library/busybox:1.37`,
    ]);
    expect(namesOf("other.test/node:1", mirror)).to.eql(["other.test/node:1"]);
    expect(namesOf("busybox:1.37", undefined)).to.eql(["busybox:1.37"]);
  });

  it("is on loopback only by its host", () => {
    const on = ["localhost/a", "localhost:5000/a/b:1", "127.0.0.1:5000/a", "127.8.9.10/a", "[::1]:5000/a"];
    const off = [
      "localhost:5000",
      "a/localhost/b",
      "localhost.test/a",
      "127.0.0.1.test/a",
      "127.0.0.999/a",
      "10.0.0.1/a",
    ];

    expect([...on, ...off].filter(isOnLoopback)).to.eql(on);
  });
});
