import type { Memory } from "./kubelet-facts-memory.js";

// --help hides the gates that are GA or deprecated, and never says which are locked. The table that the kubelet
// consults is a Go map from a name to a FeatureSpec or, since 1.31, to a list of them; this finds its entries.

const STAGES = new Map(Object.entries({ ALPHA: "alpha", BETA: "beta", "": "ga", DEPRECATED: "deprecated" }));
const SLOTS = [0, 1, 2, 3, 4, 5, 6, 7];
const VERSIONED_SPEC_SIZE = 32;
const BUCKET_SIZE = 336;

type Entry = [name: string | undefined, spec: string | undefined];

/** Reads {Default bool, LockToDefault bool, PreRelease string} as words, such as "ga on locked". */
function specAt(memory: Memory, address: number): string | undefined {
  const [isOn = 2, isLocked = 2] = memory.bytes(address, 2);
  const stage = STAGES.get(memory.string(address + 8) ?? "none");
  return stage && isOn < 2 && isLocked < 2 ? `${stage} ${isOn ? "on" : "off"}${isLocked ? " locked" : ""}` : undefined;
}

/** The last of a list of specs that is not meant for a later minor. */
function currentSpecAt(memory: Memory, slice: number, minor: number): string | undefined {
  const count = memory.word(slice + 8);
  if (count < 1 || count > 9 || memory.word(slice + 16) < count) return undefined;
  const specs = Array.from({ length: count }, (_, index) => {
    const address = memory.word(slice) + index * VERSIONED_SPEC_SIZE;
    const version = memory.word(address + 24);
    const isVersion = [2, 3].includes(memory.word(version + 8)) && memory.word(memory.word(version)) <= 1;
    return { spec: isVersion ? specAt(memory, address) : undefined, since: memory.word(memory.word(version) + 8) };
  });
  return specs.every(({ spec }) => spec) ? specs.findLast(({ since }) => since <= minor)?.spec : undefined;
}

function nameAt(memory: Memory, address: number): string | undefined {
  return /^[A-Za-z][A-Za-z0-9]+$/.exec(memory.string(address) ?? "")?.[0];
}

function looksLikeString(bytes: Buffer, at: number): boolean {
  return bytes[at + 8]! > 1 && bytes.readUInt32LE(at + 8) < 100 && bytes.readUInt32LE(at + 12) === 0;
}

/** Before Go 1.24 a map is an array of buckets: eight hash bytes, eight keys, eight values, an overflow pointer. */
function bucketEntries(memory: Memory, valueAt: (address: number) => string | undefined): Entry[] {
  const buckets = new Map<number, Entry[]>();
  for (const bucket of memory.scan((bytes, at) => bytes[at]! >= 5 && looksLikeString(bytes, at + 8))) {
    if (!nameAt(memory, bucket + 8)) continue;
    const entryAt = (slot: number): Entry => [
      nameAt(memory, bucket + 8 + slot * 16),
      valueAt(bucket + 136 + slot * 24),
    ];
    const isUsed = (slot: number): boolean => memory.byte(bucket + slot) >= 5;
    const entries = SLOTS.filter(isUsed).map(entryAt);
    const restIsEmpty = SLOTS.every((slot) => isUsed(slot) || memory.word(bucket + 8 + slot * 16) === 0);
    if (restIsEmpty && entries.every(([name, spec]) => name && spec)) buckets.set(bucket, entries);
  }
  // GA is the empty string, which any zeroed memory spells. So a bucket of GA gates counts only beside a sure one.
  const sure = new Set(
    [...buckets.keys()].filter((at) => buckets.get(at)!.some(([, spec]) => !spec!.startsWith("ga"))),
  );
  for (const bucket of sure) {
    const neighbours = [-2, -1, 1, 2].map((step) => bucket + step * BUCKET_SIZE);
    for (const next of [...neighbours, memory.word(bucket + BUCKET_SIZE - 8)]) if (buckets.has(next)) sure.add(next);
  }
  return [...sure].flatMap((bucket) => buckets.get(bucket)!);
}

/** Since then each value follows its key. */
function* slotEntries(memory: Memory, valueAt: (address: number) => string | undefined): Generator<Entry> {
  for (const slot of memory.scan(looksLikeString)) {
    const name = nameAt(memory, slot);
    if (name) yield [name, valueAt(slot + 16)];
  }
}

/** Every feature gate that the kubelet accepts. What its help shows of them is the check on this reading. */
export function readGates(memory: Memory, help: string, minor: number): Record<string, string> {
  const valueAt = (address: number): string | undefined =>
    minor >= 31 ? currentSpecAt(memory, address, minor) : specAt(memory, address);
  const gates = new Map<string, string>();
  for (const [name, spec] of (minor >= 33 ? slotEntries : bucketEntries)(memory, valueAt)) {
    if (!name || !spec) continue;
    if ((gates.get(name) ?? spec) !== spec) throw new Error(`${name} reads both "${gates.get(name)}" and "${spec}"`);
    gates.set(name, spec);
  }
  const shown = [...help.matchAll(/(\w+)=true\|false \((ALPHA|BETA) - default=(true|false)\)/g)];
  if (shown.length === 0) throw new Error("the kubelet's help shows no feature gates");
  for (const [line, name = "", stage = "", isOn] of shown) {
    if (!gates.get(name)?.startsWith(`${STAGES.get(stage)} ${isOn === "true" ? "on" : "off"}`)) {
      throw new Error(`help shows ${line}, but the table in memory reads "${gates.get(name)}"`);
    }
  }
  return Object.fromEntries(gates);
}
