import { gzipSync } from "node:zlib";
import { expect } from "chai";
import fc from "fast-check";
import protobuf from "protobufjs";
import { goroutinesIn, heapIn } from "../../../suites/cost/readers/go-runtime.js";
import { descriptorsIn, kindOfPath } from "../../../suites/cost/readers/on-node.js";
import { parseProfile, type Sample } from "../../../suites/cost/readers/pprof.js";
import type { Tally } from "../../../suites/cost/readers/tally.js";

const amounts = (tally: Tally) => Object.fromEntries([...tally].map(([name, { amount }]) => [name, amount]));

/** Writes a profile by its field numbers. Each sample's second value is its amount. */
function profileOf(samples: Sample[]): Buffer {
  const strings = ["", "objects", "bytes", ...new Set(samples.flatMap(({ stack }) => stack))];
  const writer = protobuf.Writer.create();
  const within = (field: number, write: () => unknown) => (
    writer.uint32(8 * field + 2).fork(),
    write(),
    writer.ldelim()
  );
  const number = (field: number, value: number) => writer.uint32(8 * field).uint64(value);
  for (const type of [1, 2]) within(1, () => number(1, type));
  for (const { amount, stack } of samples) {
    within(2, () => {
      within(1, () => stack.forEach((name) => writer.uint64(strings.lastIndexOf(name))));
      for (const value of [1, amount]) number(2, value);
    });
  }
  for (const [id, name] of strings.entries()) {
    within(4, () => (number(1, id), number(3, 2 ** 40), within(4, () => number(1, id))));
    within(5, () => (number(1, id), number(2, id)));
    writer.uint32(8 * 6 + 2).string(name);
  }
  return gzipSync(writer.finish());
}

describe("the readers of counts", () => {
  it("read each sample of a profile that has some of the value", async () => {
    const stack = fc.array(fc.stringMatching(/^[a-z(*).]{1,9}$/), { maxLength: 5 });
    const samples = fc.array(fc.record({ amount: fc.integer({ min: 0, max: 2 ** 40 }), stack }));
    const property = fc.asyncProperty(samples, async (all) => {
      const expected = all.filter(({ amount }) => amount > 0).map((sample) => ({ ...sample }));
      expect(await parseProfile(profileOf(all), "bytes")).to.eql(expected);
    });
    await fc.assert(property, { seed: 3, numRuns: 50 });
  });

  it("refuse a profile without that value, and name a vendored function as later releases do", async () => {
    const profile = profileOf([{ amount: 1, stack: ["k8s.io/kubernetes/vendor/k8s.io/utils/lru.New"] }]);

    expect((await parseProfile(profile, "bytes"))[0]!.stack).to.eql(["k8s.io/utils/lru.New"]);
    expect(await parseProfile(profile, "goroutine").catch(String)).to.include("no values of the type goroutine");
  });

  it("count a goroutine under the function that it was started for, wherever it waits", () => {
    const run = "k8s.io/kubernetes/pkg/kubelet/prober.(*worker).run";
    const until = "k8s.io/apimachinery/pkg/util/wait.Until";
    const tally = goroutinesIn([
      { amount: 1, stack: ["net.Dial", `${run}.func1.2`, until] },
      { amount: 3, stack: ["runtime.gopark", run] },
      { amount: 2, stack: ["runtime.gopark", "runtime.gcBgMarkWorker"] },
    ]);

    expect(amounts(tally)).to.eql({ [run]: 4, "runtime.gcBgMarkWorker": 2 });
    expect(tally.get(run)!.example).to.equal(`runtime.gopark\n${run}`);
  });

  it("count memory under the kubelet's function or a library's package, and leave the bounded caches out", () => {
    const sync = "k8s.io/kubernetes/pkg/kubelet.(*podWorkers).startPodSync";
    const tally = heapIn([
      { amount: 96, stack: ["context.WithCancel", sync, "k8s.io/kubernetes/pkg/kubelet.(*podWorkers).podWorkerLoop"] },
      { amount: 64, stack: ["reflect.New", "k8s.io/api/core/v1.(*Pod).Unmarshal"] },
      { amount: 32, stack: ["bufio.NewReader"] },
      { amount: 16, stack: ["k8s.io/utils/lru.(*Cache).Add", "k8s.io/client-go/tools/record.recordToSink"] },
    ]);

    expect(amounts(tally)).to.eql({ [sync]: 96, "k8s.io/api/core/v1": 64, bufio: 32 });
  });

  it("count descriptors by their kind", () => {
    const open = [
      "socket:[11]",
      "socket:[12]",
      "socket:[13]",
      "pipe:[4]",
      "/var/log/pods/ns_a b_1/main/0.log (deleted)",
    ];
    const text = ["TCP 11", "Unix 12", "TCP 99", ...open.map((target) => `open ${target}`), "watches 7"].join("\n");

    expect(amounts(descriptorsIn(text))).to.eql({
      "TCP socket": 1,
      "Unix socket": 1,
      socket: 1,
      pipe: 1,
      "/var/log/pods/*/main/*.log (deleted)": 1,
      "inotify watch": 7,
    });
  });

  it("give the paths of any two pods one kind", () => {
    const property = fc.property(fc.uuid(), fc.stringMatching(/^[0-9a-f]{64}$/), (uid, id) => {
      const volume = `/var/lib/kubelet/pods/${uid}/volumes/kubernetes.io~projected/kube-api-access-${id.slice(0, 5)}`;
      expect(kindOfPath(volume)).to.equal("/var/lib/kubelet/pods/*/volumes/kubernetes.io~projected/*");
      expect(kindOfPath(`kubepods-pod${uid.replaceAll("-", "_")}.slice`)).to.equal("kubepods-pod*.slice");
      expect(kindOfPath(`cri-containerd-${id}.scope`)).to.equal("cri-containerd-*.scope");
    });
    fc.assert(property, { seed: 3, numRuns: 100 });
  });
});
