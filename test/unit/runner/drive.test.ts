import { AsyncLocalStorage } from "node:async_hooks";
import { setImmediate } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect } from "chai";
import Mocha from "mocha";
import { driveSpec } from "../../../lib/runner/lane-child/drive.js";
import type { LoadedSpec } from "../../../lib/runner/lane-child/load.js";

describe("a spec that runs on two nodes at once", () => {
  const nodes = new AsyncLocalStorage<() => Promise<void>>();
  const passing = () => setImmediate();
  const failing = () => Promise.reject(new Error("this node is broken"));

  for (const [order, bodies] of Object.entries({ first: [failing, passing], second: [passing, failing] })) {
    it(`fails only on the broken one, which begins ${order}`, async () => {
      const test = new Mocha.Test("checks", () => nodes.getStore()!());
      const spec = { test, suites: [new Mocha.Suite("Suite").addTest(test)] } as LoadedSpec;

      const ends = await Promise.allSettled(bodies.map((body) => nodes.run(body, () => driveSpec(spec))));

      expect(ends.map(({ status }) => status === "rejected")).to.eql(bodies.map((body) => body === failing));
    });
  }
});

describe("a spec that has been driven", () => {
  it("holds on to nothing of its run, because its process goes on to run hundreds more", async () => {
    setFlagsFromString("--expose-gc");
    const collect = runInNewContext("gc");
    const running = new AsyncLocalStorage<object>();
    const test = new Mocha.Test("waits", () => setImmediate());
    const spec = { test, suites: [new Mocha.Suite("Suite").addTest(test)] } as LoadedSpec;
    const node = new WeakRef({});

    await running.run(node.deref()!, () => driveSpec(spec));
    await setImmediate();
    collect();

    expect(node.deref()).to.equal(undefined);
    expect(spec.test).to.equal(test);
  });
});
