import { setImmediate } from "node:timers/promises";
import { expect } from "chai";
import { MixingQueue, Queue } from "../../../lib/runner/schedule/queue.js";

const item = (key: string, estimate: number, alone = false) => ({ key, estimate, alone });

describe("the queue of specs", () => {
  it("hands out the longest first, unless a nearly as long one saves a restart", async () => {
    const rest = Array.from({ length: 200 }, () => item("d", 1));
    const queue = new Queue([item("a", 5), item("b", 10), item("c", 60), ...rest]);

    expect([await queue.take("a"), await queue.take("a"), await queue.take("a")].map((each) => each!.key)).to.eql([
      "c",
      "a",
      "b",
    ]);
  });

  it("puts off no long spec for a saved restart when that would end the run late", async () => {
    const queue = new Queue([item("a", 5), item("a", 5), item("b", 18), item("b", 6)]);

    expect([await queue.take("a"), await queue.take("a")].map((each) => each!.estimate)).to.eql([18, 5]);
  });

  it("holds back a spec that runs alone until no other runs", async () => {
    const queue = new Queue([item("alone", 99, true), item("other", 1)]);
    const first = await queue.take(undefined);
    const second = queue.take(undefined);

    expect(first!.key).to.equal("other");
    expect(await Promise.race([second, setImmediate("waiting")])).to.equal("waiting");
    queue.release(first!, { again: false });
    expect((await second)!.key).to.equal("alone");
  });

  it("keeps an idle lane for a spec that may come back", async () => {
    const queue = new Queue([item("only", 1)]);
    const taken = await queue.take(undefined);
    const idle = queue.take(undefined);
    queue.release(taken!, { again: true });

    expect(await idle).to.equal(taken);
    queue.release(taken!, { again: false });
    expect(await queue.take(undefined)).to.equal(undefined);
  });
});

describe("the queue of specs that share a node", () => {
  const queueOf = (...estimates: number[]) => new MixingQueue(estimates.map((estimate) => ({ estimate })));

  it("keeps half of the lanes at each end", () => {
    const queue = queueOf(1, 2, 3, 20, 30, ...Array<number>(40).fill(10));
    const taken = [queue.take()!, queue.take()!, queue.take()!, queue.take()!];
    expect(taken.map(({ estimate }) => estimate)).to.eql([30, 1, 20, 2]);

    queue.release(taken[1]!, { again: false });
    expect(queue.take()!.estimate).to.equal(3);
  });

  it("hands out the early ones before any other", () => {
    const queue = new MixingQueue(
      [1, 5, 6, 30, ...Array<number>(40).fill(10)].map((estimate) => ({
        estimate,
        early: estimate === 5 || estimate === 6,
      })),
    );
    expect([queue.take(), queue.take()].map((each) => each!.estimate)).to.eql([6, 5]);
  });

  it("hands out the longest first when it would end the run late", () => {
    const queue = queueOf(1, 2, 60, 70, 80);
    expect([queue.take(), queue.take(), queue.take()].map((each) => each!.estimate)).to.eql([80, 70, 60]);
  });
});
