// The fields of a protobuf message by their numbers, which takes no schema.
import protobuf from "protobufjs/minimal.js";

interface WireField {
  number: number;
  /** With its tag. */
  bytes: Uint8Array;
  /** Of a field that may hold a message. */
  content?: Uint8Array;
}

const LENGTH_DELIMITED = 2;

function fieldsOf(message: Uint8Array): WireField[] {
  const reader = protobuf.Reader.create(message);
  const fields: WireField[] = [];
  while (reader.pos < reader.len) {
    const start = reader.pos;
    const tag = reader.uint32();
    const content = (tag & 7) === LENGTH_DELIMITED ? reader.bytes() : void reader.skipType(tag & 7);
    fields.push({ number: tag >>> 3, bytes: message.subarray(start, reader.pos), content });
  }
  return fields;
}

/** Each occurrence of the field that these numbers lead to, as it is encoded. */
export function encodedAt(message: Uint8Array, [number, ...rest]: number[]): Uint8Array[] {
  return fieldsOf(message)
    .filter((field) => field.number === number)
    .flatMap(({ bytes, content }) => (rest.length === 0 ? [bytes] : content ? encodedAt(content, rest) : []));
}

export function withoutField(message: Uint8Array, [number, ...rest]: number[]): Buffer {
  return Buffer.concat(
    fieldsOf(message).flatMap((field) => {
      if (field.number !== number) return [field.bytes];
      if (rest.length === 0) return [];
      if (!field.content) return [field.bytes];
      const tag = (number << 3) | LENGTH_DELIMITED;
      return [protobuf.Writer.create().uint32(tag).bytes(withoutField(field.content, rest)).finish()];
    }),
  );
}
