import { expect } from "chai";
import fc from "fast-check";
import { formatCpuSet, parseCpuSet } from "../../../lib/parse/cpuset.js";
import { parseDuration } from "../../../lib/parse/duration.js";
import { ParseError, tryParse } from "../../../lib/parse/error.js";
import { parseQuantity } from "../../../lib/parse/quantity.js";

const seeded = { seed: 4, numRuns: 300 };
const lookalike = fc.string({ unit: fc.constantFrom(..."0123456789.,+-eEiKMGmshnu ") });

function refuses(parse: (text: string) => unknown, texts: string[]): void {
  for (const text of texts) {
    it(`refuses ${JSON.stringify(text)} and names it`, () => {
      expect(() => parse(text)).to.throw(ParseError, JSON.stringify(text));
    });
  }
}

describe("parseQuantity", () => {
  const valid = { "1E": 1e18, "1E6": 1e6, "1e-3": 0.001, "0.5Mi": 524288, "1.G": 1e9, ".5": 0.5, "700m": 0.7 };
  for (const [text, value] of Object.entries({ ...valid, "+1k": 1000, "-1Ki": -1024, "5n": 5e-9, "1Ei": 2 ** 60 })) {
    it(`reads ${text}`, () => expect(parseQuantity(text)).to.equal(value));
  }
  refuses(parseQuantity, ["", "1mi", "1K", "1ki", "1 Gi", "1GB", "Gi", "1.1.1", "1e", "1e1.5", "1e999", "10%"]);

  it("takes a finite number as it is", () => {
    expect(parseQuantity(0.25)).to.equal(0.25);
    expect(() => parseQuantity(NaN)).to.throw(ParseError);
  });

  it("gives one value for each spelling of an amount", () => {
    fc.assert(
      fc.property(fc.nat(1e6), (n) => {
        expect(parseQuantity(`${n}m`)).to.equal(parseQuantity((n / 1000).toFixed(3)));
        expect(parseQuantity(`${n}Gi`)).to.equal(parseQuantity(`${n * 1024}Mi`));
      }),
      seeded,
    );
  });

  it("gives a finite number or a ParseError", () => {
    fc.assert(
      fc.property(lookalike, (text) => Number.isFinite(tryParse(() => parseQuantity(text)) ?? 0)),
      seeded,
    );
  });
});

describe("parseDuration", () => {
  const valid = { "0": 0, "-0s": 0, "1m30s": 90_000, "1.5h": 5_400_000, ".5s": 500, "-2ms": -2, "1500µs": 1.5 };
  for (const [text, value] of Object.entries(valid)) {
    it(`reads ${text}`, () => expect(parseDuration(text)).to.equal(value));
  }
  refuses(parseDuration, ["", "30", "1d", "s", "1m 30s", "1m30", "5M", "--1s", ".s", "3000000h"]);

  it("adds up its terms", () => {
    fc.assert(
      fc.property(fc.nat(999), fc.nat(999), fc.nat(99_999), (h, m, ms) => {
        expect(parseDuration(`${h}h${m}m${ms / 1000}s`)).to.equal(h * 3_600_000 + m * 60_000 + ms);
      }),
      seeded,
    );
  });

  it("gives a finite number or a ParseError", () => {
    fc.assert(
      fc.property(lookalike, (text) => Number.isFinite(tryParse(() => parseDuration(text)) ?? 0)),
      seeded,
    );
  });
});

describe("CPU sets", () => {
  it("reads overlapping ranges in any order, and a file's last newline", () => {
    expect(parseCpuSet("10,2-4,0,3-5\n")).to.deep.equal([0, 2, 3, 4, 5, 10]);
    expect(parseCpuSet("\n")).to.deep.equal([]);
  });
  refuses(parseCpuSet, ["3-1", "0,", "0, 1", "-1", "a", "1-2-3", "0-99999999999"]);

  it("writes runs as ranges", () => expect(formatCpuSet([10, 1, 0, 3, 2, 2, 5])).to.equal("0-3,5,10"));

  it("reads what it wrote", () => {
    fc.assert(
      fc.property(fc.uniqueArray(fc.nat(40)), (cpus) => {
        expect(parseCpuSet(formatCpuSet(cpus))).to.deep.equal(cpus.toSorted((a, b) => a - b));
      }),
      seeded,
    );
  });
});
