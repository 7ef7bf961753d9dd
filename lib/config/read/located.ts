import { isPlainObject } from "../../base/objects.js";

/** How a scalar was written. */
export interface Spelling {
  text: string;
  /** For a `|` block, whose lines are lines of the file: where they begin. */
  firstLine?: number;
}

/** A value of the user's file, together with its line and those of all its parts. */
export class Located {
  private parent: Located | undefined;

  private constructor(
    readonly value: unknown,
    readonly line: number,
    readonly children: ReadonlyMap<string, Located>,
    readonly spelling?: Spelling,
  ) {
    for (const child of children.values()) child.parent = this;
  }

  static scalar(value: unknown, line: number, spelling?: Spelling): Located {
    return new Located(value, line, new Map(), spelling);
  }

  static list(items: Located[], line: number): Located {
    const values = items.map(({ value }) => value);
    return new Located(values, line, new Map(Object.entries(items)));
  }

  static map(entries: Iterable<[string, Located]>, line: number): Located {
    const children = new Map(entries);
    return new Located(Object.fromEntries([...children].map(([key, { value }]) => [key, value])), line, children);
  }

  /** A value that was worked out from one line. */
  static derived(value: unknown, line: number): Located {
    if (typeof value !== "object" || value === null) return Located.scalar(value, line);
    const parts = Object.entries(value).map(([key, part]): [string, Located] => [key, Located.derived(part, line)]);
    return new Located(value, line, new Map(parts));
  }

  get isMap(): boolean {
    return isPlainObject(this.value);
  }

  /** The number of values in it, itself included. */
  get size(): number {
    return [...this.children.values()].reduce((sum, child) => sum + child.size, 1);
  }

  /** The items of a list; none for anything else. */
  get items(): Located[] {
    return Array.isArray(this.value) ? [...this.children.values()] : [];
  }

  /** The entries of a mapping; none for anything else. */
  get entries(): [string, Located][] {
    return this.isMap ? [...this.children] : [];
  }

  at(...path: string[]): Located | undefined {
    return path.reduce<Located | undefined>((found, key) => found?.children.get(key), this);
  }

  /** The scalar at the path as it was written, or "". */
  textAt(...path: string[]): string {
    const found = this.at(...path);
    return found?.value === null ? "" : (found?.spelling?.text ?? "");
  }

  /** A place on its first line that is part of nothing, for a diagnostic about no setting in particular. */
  start(): Located {
    return Located.map([], this.line);
  }

  without(...keys: string[]): Located {
    const kept = this.entries.filter(([key]) => !keys.includes(key));
    const part = Located.map(kept, this.line);
    // Its entries stay parts of the whole, whatever other selections are made of it.
    for (const [, child] of kept) child.parent = this;
    return part;
  }

  /** Itself, and then all that it is a part of. */
  get lineage(): Located[] {
    return [this, ...(this.parent?.lineage ?? [])];
  }

  /** Everything below that is not a mapping with entries, by path. A list is one leaf. */
  leaves(path: string[] = []): [string[], Located][] {
    return this.entries.flatMap(([key, child]) =>
      child.entries.length > 0 ? child.leaves([...path, key]) : [[[...path, key], child] as [string[], Located]],
    );
  }
}
