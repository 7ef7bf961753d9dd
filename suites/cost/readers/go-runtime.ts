// What the kubelet's Go runtime tells of its goroutines and its heap.
import { present, type Requirements, type TestNode } from "nodeproof";
import { parseProfile, type Sample } from "./pprof.js";
import { tallyOf, type Tally } from "./tally.js";

/** Go records one allocation in so many bytes. Its default of 512 KiB would hide all but the largest leaks. */
const SAMPLED_BYTES = 1024;

export const PROFILING = {
  kubelet: { enableDebuggingHandlers: true },
  byVersion: [{ versions: ">=1.19", kubelet: { enableProfilingHandler: true } }],
} satisfies Requirements;

export const FINE_HEAP_PROFILE = { env: { GODEBUG: `memprofilerate=${SAMPLED_BYTES}` } } satisfies Requirements;

/** What only starts or repeats the work of others. */
const PLUMBING = /^(runtime\.|sync\.|k8s\.io\/apimachinery\/pkg\/util\/wait\.)/;
const LIBRARY = /^[^/]+\.[^/]+\//;
export const KUBELET = /^k8s\.io\/kubernetes\//;

/** Caches that have a bound, which takes longer to reach than any spec lasts. */
const BOUNDED = [
  // Two minutes of samples for each cgroup.
  /^github\.com\/google\/cadvisor\/manager\.\(\*containerData\)\.(housekeeping|updateStats)/,
  // The last 4,096 events.
  /^k8s\.io\/client-go\/tools\/record\./,
  // A record for each of the most goroutines that there ever were at once.
  /^runtime\.malg$/,
];

/** The compiler numbers a function's closures, and does so differently from one build to the next. */
function withoutClosure(name: string): string {
  return name.replace(/(\.(func|gowrap|deferwrap)?\d+|-fm|-range\d+)+$/, "");
}

/** A goroutine moves from stack to stack, but all of them begin with the function that it was started for. */
export function goroutinesIn(samples: Sample[]): Tally {
  return tallyOf(
    samples.map(({ amount, stack }) => ({
      name: withoutClosure(stack.findLast((name) => !PLUMBING.test(name)) ?? stack.at(-1) ?? "?"),
      example: stack.join("\n"),
      amount,
    })),
  );
}

/** Memory belongs to the kubelet's function that asked for it, or else to a library's package. */
export function heapIn(samples: Sample[]): Tally {
  const ownerOf = (stack: string[]): string =>
    stack.find((name) => KUBELET.test(name)) ??
    (stack.find((name) => LIBRARY.test(name)) ?? stack[0] ?? "?").replace(/^((?:[^([]*\/)?[^.]*)\..*/, "$1");
  return tallyOf(
    samples
      .filter(({ stack }) => !stack.some((name) => BOUNDED.some((cache) => cache.test(name))))
      .map(({ amount, stack }) => ({ name: withoutClosure(ownerOf(stack)), example: stack.join("\n"), amount })),
  );
}

function profile(node: TestNode, path: string): Promise<Buffer> {
  return node.api.bytes(`/api/v1/nodes/${node.name}/proxy/debug/pprof/${path}`);
}

/** What Go's pools hold goes only with a second collection. */
async function collectedHeap(node: TestNode, query = ""): Promise<Buffer> {
  await profile(node, "heap?gc=1");
  return profile(node, `heap?gc=1${query}`);
}

export async function goroutines(node: TestNode): Promise<Tally> {
  return goroutinesIn(await parseProfile(await profile(node, "goroutine"), "goroutine"));
}

/** The bytes that outlive a collection, without the bounded caches. It needs `FINE_HEAP_PROFILE`. */
export async function heapByOwner(node: TestNode): Promise<Tally> {
  return heapIn(await parseProfile(await collectedHeap(node), "inuse_space"));
}

/** All bytes that outlive a collection, as the runtime counts them. */
export async function liveHeap(node: TestNode): Promise<number> {
  const text = (await collectedHeap(node, "&debug=1")).toString();
  return Number(present(/^# HeapAlloc = (\d+)$/m.exec(text)?.[1], "HeapAlloc in the heap's profile"));
}
