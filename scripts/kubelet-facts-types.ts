import type { Memory } from "./kubelet-facts-memory.js";

// Offsets and kinds are those of Go's internal/abi/type.go.
const [KIND, NAME, ELEMENT, FIELDS, FIELD_COUNT, MAP_VALUE, NAMED_STRUCT_SIZE] = [23, 40, 48, 56, 64, 56, 96];
const [MAP, POINTER, SLICE, STRUCT] = [21, 22, 23, 25];
const SCALARS: Record<number, string> = {
  1: "bool",
  2: "int64",
  5: "int32",
  6: "int64",
  7: "uint64",
  10: "uint32",
  11: "uint64",
  13: "float",
  14: "float",
  24: "string",
};

/** Types that decode themselves, so that their JSON is not that of their fields. */
const SELF_DECODING: Record<string, string> = {
  "*v1.Duration": "duration",
  "*v1.TimeOrMetaDuration": "duration|int64",
  "*resource.Quantity": "quantity",
  "*resource.QuantityValue": "quantity",
  "*v1.Time": "string",
  "*intstr.IntOrString": "string|int32",
};

/** A field of a struct, as JSON and protobuf know it. */
export interface GoField {
  name: string;
  number?: number;
  /** How many lists and maps lie between the field and its values. */
  depth: number;
  /** Of a field whose values are structs. */
  struct?: GoStruct;
}

export interface GoStruct {
  name: string;
  fields: GoField[];
}

/** Reads the type metadata that a Go program carries for reflection. */
export class GoTypes {
  private readonly structs: number[];
  private readonly namesBase: number;

  constructor(private readonly memory: Memory) {
    const candidates = memory.scan((bytes, at) => (bytes[at + KIND]! & 31) === STRUCT);
    this.structs = [...candidates].filter((type) => memory.word(type + FIELDS) === type + NAMED_STRUCT_SIZE);
    this.namesBase = this.findNamesBase();
  }

  /** The JSON type of everything in a struct, by path. `[]` stands for a list's items and `*` for a map's values. */
  describe(name: string): Record<string, string> {
    return Object.fromEntries(this.members(this.find(name), []));
  }

  /** A struct with the structs in it. None may contain itself. */
  struct(name: string): GoStruct {
    return this.structAt(this.find(name));
  }

  private find(name: string): number {
    const matches = this.structs.filter((type) => this.typeName(type) === `*${name}`);
    if (matches.length !== 1) throw new Error(`found ${matches.length} types named ${name}`);
    return matches[0]!;
  }

  private structAt(struct: number): GoStruct {
    const fields = this.fields(struct).flatMap(({ tag, type }): GoField[] => {
      const [, name = "-"] = /json:"([^",]*)/.exec(tag) ?? [];
      if (name === "") return this.structAt(type).fields;
      const number = /protobuf:"\w+,(\d+)/.exec(tag)?.[1];
      return name === "-" ? [] : [{ name, number: number ? Number(number) : undefined, ...this.valuesOf(type, 0) }];
    });
    return { name: this.typeName(struct).replace(/.*\./, ""), fields };
  }

  private valuesOf(type: number, depth: number): Pick<GoField, "depth" | "struct"> {
    const kind = this.memory.byte(type + KIND) & 31;
    if (kind === POINTER) return this.valuesOf(this.memory.word(type + ELEMENT), depth);
    if (kind === SLICE) return this.valuesOf(this.memory.word(type + ELEMENT), depth + 1);
    if (kind === MAP) return this.valuesOf(this.memory.word(type + MAP_VALUE), depth + 1);
    const hasFields = kind === STRUCT && !SELF_DECODING[this.typeName(type)];
    return { depth, struct: hasFields ? this.structAt(type) : undefined };
  }

  private *members(struct: number, path: string[]): Generator<[string, string], void> {
    for (const { name, tag, type } of this.fields(struct)) {
      const [, key = name, options = ""] = /json:"([^",]*)([^"]*)"/.exec(tag) ?? [];
      if (key === "" && options.includes("inline")) yield* this.members(type, path);
      else if (key !== "-") yield* this.shape(type, [...path, key || name]);
    }
  }

  private *shape(type: number, path: string[]): Generator<[string, string], void> {
    const kind = this.memory.byte(type + KIND) & 31;
    const name = this.typeName(type);
    if (kind === POINTER) return yield* this.shape(this.memory.word(type + ELEMENT), path);
    const scalar = SELF_DECODING[name] ?? (name.endsWith(".BootstrapTokenString") ? "string" : SCALARS[kind]);
    const described = scalar ?? { [MAP]: "map", [SLICE]: "list", [STRUCT]: "object" }[kind];
    if (!described) throw new Error(`${path.join(".")} has the unexpected type ${name}`);
    yield [path.join("."), described];
    if (described === "map") yield* this.shape(this.memory.word(type + MAP_VALUE), [...path, "*"]);
    if (described === "list") yield* this.shape(this.memory.word(type + ELEMENT), [...path, "[]"]);
    if (described === "object") yield* this.members(type, path);
  }

  private fields(struct: number): { name: string; tag: string; type: number }[] {
    return Array.from({ length: this.memory.word(struct + FIELD_COUNT) }, (_, index) => {
      const field = struct + NAMED_STRUCT_SIZE + index * 24;
      return { ...this.name(this.memory.word(field)), type: this.memory.word(field + 8) };
    });
  }

  /** A length is two big-endian bytes before Go 1.17, and a varint since. */
  private name(address: number): { name: string; tag: string } {
    const isOld = this.memory.byte(address + 1) === 0;
    let at = address + 1;
    const next = (): string => {
      const [first, second] = [this.memory.byte(at), this.memory.byte(at + 1)];
      const length = isOld ? first * 256 + second : first < 128 ? first : first - 128 + second * 128;
      at += (isOld || first >= 128 ? 2 : 1) + length;
      return this.memory.bytes(at - length, length).toString();
    };
    return { name: next(), tag: this.memory.byte(address) & 2 ? next() : "" };
  }

  private nameOffset(type: number): number {
    return this.memory.bytes(type + NAME, 4).readInt32LE();
  }

  private typeName(type: number, base = this.namesBase): string {
    return this.name(base + this.nameOffset(type)).name;
  }

  /** Type names are offsets from a base that no header gives, so it is worked out from a type whose name is known. */
  private findNamesBase(): number {
    const pairs = this.structs.filter((type) => this.memory.word(type + FIELD_COUNT) === 2);
    const known = pairs.filter((type) => this.fields(type)[1]?.name === "APIVersion");
    const bases = [...this.memory.find("*v1.TypeMeta")].flatMap((text) =>
      known.flatMap((type) => [2, 3].map((header) => text - header - this.nameOffset(type))),
    );
    const base = bases.find((at) => pairs.slice(0, 50).every((type) => /^\*\w/.test(this.typeName(type, at))));
    if (base === undefined) throw new Error("found no Go type metadata");
    return base;
  }
}
