// Tries each mutant on the specs that use its field, until one of them fails.
import { valuesAt } from "../../lib/base/field-path.js";
import { groupBy } from "../../lib/base/objects.js";
import { canonicalJson } from "../../lib/base/text.js";
import type { Inputs } from "../../lib/model/mutation.js";
import { encodedAt } from "../../lib/parse/protobuf.js";
import type { Subject } from "../../lib/runner/schedule/mutator.js";
import type { Catches } from "./catches.js";
import { idOf, type Field } from "./fields.js";

/** Some fields are in nearly every pod, and a survivor among them would cost a whole run. */
const MOST_SPECS = 12;

/** What has become of a field's mutant so far. */
export interface Fate {
  /** The specs that use the field. */
  users: number;
  /** How many of them passed without it, had their pod refused by the API server, or gave no answer. */
  passed: number;
  refused: number;
  unanswered: number;
  caughtBy?: string;
}

function valuesOf({ mutation: { pod = [], kubelet = [], cri = [] } }: Field, inputs: Inputs): string[] {
  const inJson = [
    ...inputs.pod.flatMap((spec) => pod.flatMap((path) => valuesAt(spec, path))),
    ...inputs.kubelet.flatMap((config) => kubelet.flatMap((path) => valuesAt(config, path))),
  ];
  const inRequests = cri.flatMap(({ method, numbers }) =>
    inputs.cri
      .filter((request) => request.method === method)
      .flatMap(({ base64 }) => encodedAt(Buffer.from(base64, "base64"), numbers)),
  );
  return [...new Set([...inJson.map(canonicalJson), ...inRequests.map((bytes) => Buffer.from(bytes).toString("hex"))])];
}

/** A value that few specs give was chosen with care, so its spec is the likeliest to be about the field. */
export function usersOf(field: Field, subjects: Subject[]): Subject[] {
  const uses = subjects.flatMap((subject) => valuesOf(field, subject.inputs).map((value) => ({ subject, value })));
  const byRarity = [...groupBy(uses, ({ value }) => value).values()].sort((a, b) => a.length - b.length);
  const ranked = byRarity.flatMap((group) =>
    group
      .toSorted((a, b) => a.subject.seconds - b.subject.seconds)
      .map(({ subject }, place) => ({ subject, place, rarity: group.length })),
  );
  // Each value gets a turn before any gets a second.
  ranked.sort((a, b) => a.place - b.place || a.rarity - b.rarity || a.subject.seconds - b.subject.seconds);
  return [...new Set(ranked.map(({ subject }) => subject))];
}

export class Hunt {
  readonly fates: Map<Field, Fate>;
  private readonly onCaught: (field: Field, title: string) => void;
  private readonly earlier: Catches;

  constructor(fields: Field[], onCaught: Hunt["onCaught"], earlier: Catches = {}) {
    const untried = { users: 0, passed: 0, refused: 0, unanswered: 0 };
    this.fates = new Map(fields.map((field) => [field, { ...untried, caughtBy: earlier[idOf(field)] }]));
    this.earlier = earlier;
    this.onCaught = onCaught;
  }

  /** With the earlier catches of fields that this hunt leaves out, so that none is lost. */
  catches(): Catches {
    const own = [...this.fates].flatMap(([field, { caughtBy }]) =>
      caughtBy ? [[idOf(field), caughtBy] as const] : [],
    );
    return { ...this.earlier, ...Object.fromEntries(own) };
  }

  /** Takes the specs that have passed on one cluster. */
  async among(subjects: Subject[]): Promise<void> {
    const open = [...this.fates].flatMap(([field, { caughtBy }]) => (field.excuse || caughtBy ? [] : field));
    const [ofRuntime, others] = [
      open.filter(({ mutation }) => mutation.cri),
      open.filter(({ mutation }) => !mutation.cri),
    ];
    await Promise.all(others.map((field) => this.chase(field, subjects)));
    if (ofRuntime.length === 0) return;
    // The relay takes a node for each spec. What reaches the runtime comes from the pod and the config, so those suffice.
    const catchers = new Set(Object.values(this.catches()));
    const hasOthers = [...this.fates.keys()].some(({ mutation }) => !mutation.cri);
    const relayed = await this.behindRelay(subjects.filter(({ title }) => !hasOthers || catchers.has(title)));
    await Promise.all(ofRuntime.map((field) => this.chase(field, relayed)));
  }

  private async behindRelay(subjects: Subject[]): Promise<Subject[]> {
    const attempts = subjects.map(async (subject) => {
      const { outcome, inputs } = (await subject.attempt({ cri: [] })) ?? {};
      return outcome === "passed" && inputs ? [{ ...subject, inputs }] : [];
    });
    return (await Promise.all(attempts)).flat();
  }

  private async chase(field: Field, subjects: Subject[]): Promise<void> {
    const fate = this.fates.get(field)!;
    const users = usersOf(field, subjects);
    fate.users += users.length;
    for (const subject of users.slice(0, MOST_SPECS)) {
      if (fate.caughtBy) break;
      const { outcome, inputs } = (await subject.attempt(field.mutation)) ?? {};
      if (inputs?.isRefused) fate.refused++;
      else if (outcome === "passed") fate.passed++;
      else if (outcome !== "failed") fate.unanswered++;
      else this.onCaught(field, (fate.caughtBy = subject.title));
    }
  }
}
