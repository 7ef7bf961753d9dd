import { expect } from "chai";
import fc from "fast-check";
import { isLike, steady } from "../../../lib/base/volatile.js";

describe("a text without its volatile parts", () => {
  it("keeps words and counts", () =>
    expect(steady("pod idle-x7k2p at 10.244.1.7:80 exits 137 after 3.5 s, in a read-only mode 640")).to.equal(
      "pod idle-* at * exits 137 after * s, in a read-only mode 640",
    ));

  it("is a pattern that the text fits", () => {
    const piece = fc.oneof(fc.string(), fc.uuid(), fc.ipV4(), fc.double().map(String), fc.constantFrom("*", "a-x7k2p"));
    const texts = fc.array(piece).map((pieces) => pieces.join(""));

    fc.assert(
      fc.property(texts, (text) => isLike(text, steady(text))),
      { seed: 1 },
    );
  });

  it("is a pattern in which only the star is special, and whose parts do not overlap", () => {
    expect([isLike("a.c", "a.c"), isLike("abc", "a.c"), isLike("aba", "ab*ba"), isLike("a\nb", "a*b")]).to.eql([
      true,
      false,
      false,
      true,
    ]);
  });
});
