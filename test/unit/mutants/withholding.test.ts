import { expect } from "chai";
import fc from "fast-check";
import protobuf from "protobufjs";
import { valuesAt, without } from "../../../lib/base/field-path.js";
import { encodedAt, withoutField } from "../../../lib/parse/protobuf.js";
import { Mutant } from "../../../lib/runner/lane-child/mutant.js";

const SEEDED = { seed: 30, numRuns: 200 };

describe("a field that is withheld", () => {
  it("is gone from every item of a list, and takes nothing else along", () => {
    const item = fc.record({ a: fc.jsonValue(), b: fc.integer() }, { requiredKeys: ["b"] });
    fc.assert(
      fc.property(fc.array(item), (items) => {
        const left = without({ items }, [["items", "*", "a"]]);
        expect(valuesAt(left, ["items", "*", "a"])).to.eql([]);
        expect(left.items).to.eql(items.map(({ b }) => ({ b })));
      }),
      SEEDED,
    );
  });

  it("is gone from a protobuf message, which still parses", () => {
    const { root } = protobuf.parse(`syntax = "proto3";
      message Mount { string path = 1; bool readonly = 3; double weight = 300; }
      message Config { repeated Mount mounts = 7; string name = 1; }`);
    const Config = root.lookupType("Config");
    const mount = fc.record({ path: fc.string({ minLength: 1, maxLength: 200 }), weight: fc.integer({ min: 1 }) });
    fc.assert(
      fc.property(fc.array(mount, { minLength: 1 }), (mounts) => {
        const sent = Config.encode({ name: "n", mounts: mounts.map((it) => ({ ...it, readonly: true })) }).finish();
        expect(encodedAt(sent, [7, 3])).to.have.length(mounts.length);
        expect(Config.toObject(Config.decode(withoutField(sent, [7, 3])))).to.eql({ name: "n", mounts });
        expect(withoutField(sent, [7, 2]).equals(sent)).to.equal(true);
      }),
      SEEDED,
    );
  });

  describe("from a pod", () => {
    const path = "/api/v1/namespaces/n/pods";
    const body = { spec: { containers: [{ name: "main", workingDir: "/w" }] } };
    const stored = (uid: string) => ({ metadata: { uid }, spec: { containers: [{ name: "main" }] } });
    const mutant = () => new Mutant({ pod: [["containers", "*", "workingDir"]] });

    it("is not sent, and is back in whatever the spec reads of that pod", () => {
      const under = mutant();
      const created = under.intercept({ method: "POST", path, body });
      expect(created.body).to.eql({ spec: stored("").spec });
      expect(created.show!(stored("1")).spec).to.eql(body.spec);
      const listed = under.intercept({ method: "GET", path }).show!({ items: [stored("1"), stored("2")] });
      expect(valuesAt(listed, ["items", "*", "spec"])).to.eql([body.spec, stored("2").spec]);
      expect(under.intercept({ method: "GET", path: `${path}/p/log` }).show).to.equal(undefined);
    });

    it("is blamed for a refusal only of a pod that had it", () => {
      const under = mutant();
      under.intercept({ method: "POST", path, body: { spec: stored("").spec } }).onRefusal!();
      expect(under.inputs.isRefused).to.equal(false);
      under.intercept({ method: "POST", path, body }).onRefusal!();
      expect(under.inputs.isRefused).to.equal(true);
    });
  });
});
