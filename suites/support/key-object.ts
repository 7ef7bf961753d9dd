import { uniqueName, type TestNode } from "nodeproof";

export type Values = Record<string, string | Buffer>;

/** A ConfigMap or a Secret, which need not exist yet. */
export class KeyObject {
  readonly kind: "ConfigMap" | "Secret";
  readonly name: string;
  private readonly node: TestNode;
  private readonly collection: string;

  constructor(node: TestNode, kind: KeyObject["kind"], name = uniqueName("keys"), namespace = node.namespace) {
    this.node = node;
    this.kind = kind;
    this.name = name;
    this.collection = `/api/v1/namespaces/${namespace}/${kind.toLowerCase()}s`;
  }

  async create(values: Values, fields: { immutable?: boolean } = {}): Promise<this> {
    await this.node.create(this.collection, { metadata: { name: this.name }, ...this.encode(values), ...fields });
    return this;
  }

  /** Sets these keys, and removes those that are null. */
  async edit(values: Record<string, string | null>): Promise<void> {
    await this.node.api.patch(`${this.collection}/${this.name}`, this.encode(values));
  }

  delete(): Promise<void> {
    return this.node.api.delete(`${this.collection}/${this.name}`);
  }

  private encode(values: Record<string, string | Buffer | null>): object {
    const base64 = (some: typeof values): object =>
      Object.fromEntries(
        Object.entries(some).map(([key, value]) => [
          key,
          value === null ? null : Buffer.from(value).toString("base64"),
        ]),
      );
    if (this.kind === "Secret") return { data: base64(values) };
    const where = (binary: boolean): typeof values =>
      Object.fromEntries(Object.entries(values).filter(([, value]) => Buffer.isBuffer(value) === binary));
    return { data: where(false), binaryData: base64(where(true)) };
  }
}
