// Tries each mutant on the specs that use its field, until one of them fails.
import { valuesAt } from "../../lib/base/field-path.js";
import { groupBy } from "../../lib/base/objects.js";
import { canonicalJson } from "../../lib/base/text.js";
import type { Inputs } from "../../lib/model/mutation.js";
import { encodedAt } from "../../lib/parse/protobuf.js";
import type { JobResult } from "../../lib/runner/lane-child/protocol.js";
import type { Subject } from "../../lib/runner/schedule/mutator.js";
import { idOf, type Field } from "./fields.js";
import { catcherOf, type Fate, type Ledger, type Trial } from "./ledger.js";

/** Of a failure's message. They suffice to see that the mutant was its cause. */
const MOST_CHARACTERS = 240;

/** Every spec fails without a kubelet, so that shows nothing of this one. */
const STILLBORN = /^the kubelet on \S+ does not start: /;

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

/** A key of one word, such as `name`, is in titles by chance. */
function isNamedIn(title: string, { name }: Field): boolean {
  const key = name.slice(name.indexOf(".") + 1);
  return /[A-Z]/.test(key) && title.includes(key);
}

/** A spec is likely to be about a field that its title names, or to which it gives a value that few others do. */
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
  const users = ranked.map(({ subject }) => subject);
  return [...new Set([...users.filter(({ title }) => isNamedIn(title, field)), ...users])];
}

function trialOf({ outcome, inputs, problem }: JobResult): Trial {
  if (inputs?.isRefused || STILLBORN.test(problem?.message ?? "")) return { outcome: "refused" };
  if (outcome === "passed") return { outcome };
  return {
    outcome: outcome === "failed" ? "caught" : "unanswered",
    message: problem?.message.split("\n", 1)[0]?.slice(0, MOST_CHARACTERS),
  };
}

export interface HuntOptions {
  /** Some fields are in nearly every pod, and a survivor among them would cost a whole run. */
  mostSpecs: number;
  earlier?: Ledger;
  /** Its catchers are tried first. */
  published?: Ledger;
  /** Whether each spec is run behind the relay, and not only those that have caught a mutant. */
  relaysAll?: boolean;
  /** Whether a spec meets a mutant again that it has missed in the earlier hunt. */
  repeats?: boolean;
  onTrial: (field: Field, title: string, trial: Trial) => void;
}

export class Hunt {
  readonly fates: Map<Field, Fate>;
  private readonly options: HuntOptions;
  private readonly users: Map<Field, number> = new Map();

  constructor(fields: Field[], options: HuntOptions) {
    const earlier = structuredClone(options.earlier ?? {});
    this.fates = new Map(fields.map((field) => [field, earlier[idOf(field)] ?? { users: 0, trials: {} }]));
    this.options = options;
  }

  /** With the earlier trials of fields that this hunt leaves out, so that none is lost. */
  ledger(): Ledger {
    const own = [...this.fates].map(([field, fate]) => [idOf(field), fate] as const);
    return { ...this.options.earlier, ...Object.fromEntries(own) };
  }

  /** Takes the specs that have passed on one cluster. */
  async among(subjects: Subject[]): Promise<void> {
    const open = [...this.fates].flatMap(([field, fate]) => (field.excuse || catcherOf(fate) ? [] : field));
    const [ofRuntime, others] = [
      open.filter(({ mutation }) => mutation.cri),
      open.filter(({ mutation }) => !mutation.cri),
    ];
    await Promise.all(others.map((field) => this.chase(field, subjects)));
    if (ofRuntime.length === 0) return;
    // The relay takes a node for each spec. What reaches the runtime comes from the pod and the config, so those suffice.
    const { published = {}, relaysAll } = this.options;
    const catchers = new Set([this.ledger(), published].flatMap((ledger) => Object.values(ledger).map(catcherOf)));
    const isWanted = ({ title, inputs }: Subject): boolean => relaysAll || catchers.has(title) || inputs.cri.length > 0;
    const relayed = await this.behindRelay(subjects.filter(isWanted));
    await Promise.all(ofRuntime.map((field) => this.chase(field, relayed)));
  }

  private async behindRelay(subjects: Subject[]): Promise<Subject[]> {
    const attempts = subjects.map(async (subject) => {
      // It has a relay of its own.
      if (subject.inputs.cri.length > 0) return [subject];
      const { outcome, inputs } = (await subject.attempt({ cri: [] })) ?? {};
      return outcome === "passed" && inputs ? [{ ...subject, inputs }] : [];
    });
    return (await Promise.all(attempts)).flat();
  }

  private async chase(field: Field, subjects: Subject[]): Promise<void> {
    const { mostSpecs, published, repeats, onTrial } = this.options;
    const fate = this.fates.get(field)!;
    const catcher = catcherOf(published?.[idOf(field)]);
    const users = usersOf(field, subjects).toSorted(
      (a, b) => Number(b.title === catcher) - Number(a.title === catcher),
    );
    const metBefore = this.users.get(field) ?? 0;
    this.users.set(field, metBefore + users.length);
    fate.users = Math.max(fate.users, metBefore + users.length);
    const isDue = ({ title }: Subject): boolean => repeats || (fate.trials[title]?.outcome ?? "waiting") === "waiting";
    // The specs of earlier clusters have used up their share.
    const share = Math.max(mostSpecs - metBefore, Number(users[0]?.title === catcher));
    const due = users.slice(0, share).filter(isDue);
    for (const { title } of due) fate.trials[title] ??= { outcome: "waiting" };
    for (const subject of due) {
      const result = catcherOf(fate) ? undefined : await subject.attempt(field.mutation);
      if (!result) break;
      onTrial(field, subject.title, (fate.trials[subject.title] = trialOf(result)));
    }
  }
}
