import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import fc from "fast-check";
import { packageRoot } from "../../../lib/base/paths.js";
import { ParseError, tryParse } from "../../../lib/parse/error.js";
import { parsePrometheus, seriesKey, type Sample } from "../../../lib/parse/prometheus.js";

const seeded = { seed: 4, numRuns: 300 };

function samplesOf(text: string): Sample[] {
  return [...parsePrometheus(text).families.values()].flatMap((family) => family.samples);
}

describe("parsePrometheus", () => {
  it("reads help, type, escapes, blanks and timestamps", () => {
    const text = '# HELP a one\\ntwo \\\\\r\n# TYPE a counter\n# note\n\n\ta { p = "x\\"\\\\\\n}" , } \t1e3 -5 \n';
    expect(parsePrometheus(text).families.get("a")).to.deep.equal({
      name: "a",
      type: "counter",
      help: "one\ntwo \\",
      samples: [{ name: "a", labels: { p: 'x"\\\n}' }, value: 1000, timestampMs: -5 }],
    });
  });

  it("reads NaN and infinities", () => {
    expect(samplesOf("a NaN\nb +Inf\nc -Inf").map(({ value }) => value)).to.deep.equal([NaN, Infinity, -Infinity]);
  });

  it("reads quoted names", () => {
    expect(samplesOf('{"a.b","c.d"="e"} 1')).to.deep.equal([{ name: "a.b", labels: { "c.d": "e" }, value: 1 }]);
  });

  it("gives suffixed samples to histograms and summaries only", () => {
    const types = "# TYPE h histogram\n# TYPE s summary\n# TYPE g gauge\n# TYPE s_count gauge\n";
    const { families } = parsePrometheus(
      `${types}h_bucket{le="1"} 1\nh_sum 1\nh_count 1\ns 1\ns_sum 1\ns_count 1\ns_bucket 1\ng_sum 1`,
    );
    expect(Object.fromEntries([...families].map(([name, { samples }]) => [name, samples.length]))).to.deep.equal({
      h: 3,
      s: 2,
      g: 0,
      s_count: 1,
      s_bucket: 1,
      g_sum: 1,
    });
  });

  it("lists a repeated series once, whatever the order of its labels", () => {
    const text = 'a{x="1",y="2"} 1\na{y="2",x="1"} 2\na{x="1",y="2"} 3\na{x="1"} 4';
    expect(parsePrometheus(text).duplicates).to.deep.equal(['a{x="1",y="2"}']);
    expect(samplesOf(text)).to.have.lengthOf(4);
  });

  const badLabels = ['a{b="c} 1', 'a{b="\\t"} 1', "a{b=c} 1", "a{b} 1", 'a{b="1",b="2"} 1', 'a{b="1" c="2"} 1', "{} 1"];
  const badRest = ["a", "a-1", "a 0x1", "a 1 1.5", "a 1 2 3", "<html>", "# TYPE a bogus", "# TYPE ok gauge"];
  for (const line of [...badLabels, ...badRest]) {
    it(`refuses ${line} and names its line`, () => {
      expect(() => parsePrometheus(`ok 1\n${line}\n`)).to.throw(ParseError, "line 2");
    });
  }

  it("reads back any labels and value", () => {
    const anyLabels = fc.dictionary(
      fc.oneof(fc.stringMatching(/^[a-z_]\w{0,5}$/), fc.constant("__proto__")),
      fc.string({ unit: fc.constantFrom(...'a"\\\n{},= #é😀') }),
    );
    fc.assert(
      fc.property(anyLabels, fc.double(), (labels, value) => {
        const key = seriesKey({ name: "m", labels });
        const [sample] = samplesOf(`${key} ${Object.is(value, -0) ? "-0" : value}\n`);
        expect(Object.entries(sample!.labels)).to.have.deep.members(Object.entries(labels));
        expect(sample!.value).to.deep.equal(value);
      }),
      seeded,
    );
  });

  it("gives well-formed samples or a ParseError for any text", () => {
    const unit = fc.constantFrom("a", " 1", "\n", "{", "}", 'b="', '"', "\\", ",", "# TYPE ", "# HELP ", " gauge");
    fc.assert(
      fc.property(fc.string({ unit }), (text) =>
        (tryParse(() => samplesOf(text)) ?? []).every(({ value }) => Number.isFinite(value)),
      ),
      seeded,
    );
  });

  const reference = join(packageRoot, "../shared/formats/prometheus-common-text.prom");
  if (existsSync(reference)) {
    it("reads every sample of Prometheus's own test file", () => {
      const text = readFileSync(reference, "utf8");
      expect(samplesOf(text)).to.have.lengthOf(text.split("\n").filter((line) => /^\w/.test(line)).length);
    });
  }
});
