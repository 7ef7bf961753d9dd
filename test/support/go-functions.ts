import { readFileSync, writeFileSync } from "node:fs";
import { expect } from "chai";

/** How the table of functions begins in a binary of Go 1.20 or later for x86-64. A stripped binary has it too. */
const TABLE = Buffer.from("f1ffffff00000108", "hex");
const LOADED_AT = 0x400000;
/** Clears the two registers that would hold an error, and returns. */
const RETURN_NIL = Buffer.from("31c031dbc3", "hex");

/** Makes these functions of a Go program do nothing. */
export function emptyFunctions(file: string, names: string[]): void {
  const binary = readFileSync(file);
  const table = binary.indexOf(TABLE);
  expect(table, "the place of the table of functions").to.be.above(0);
  const word = (index: number) => Number(binary.readBigUInt64LE(table + 8 * index));
  const [count, text, nameList, functions] = [word(1), word(3) - LOADED_AT, table + word(4), table + word(8)];
  const emptied = [];
  for (let index = 0; index < count; index++) {
    const record = functions + binary.readUInt32LE(functions + 8 * index + 4);
    const nameAt = nameList + binary.readInt32LE(record + 4);
    const name = binary.toString("utf8", nameAt, binary.indexOf(0, nameAt));
    if (!names.includes(name)) continue;
    RETURN_NIL.copy(binary, text + binary.readUInt32LE(record));
    emptied.push(name);
  }
  expect(emptied, "the functions that the binary has").to.have.members(names);
  writeFileSync(file, binary);
}
