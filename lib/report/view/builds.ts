// Whether runs that are taken together tested the same thing. Their hosts may differ, as a CI system's runners do.
import { groupBy } from "../../base/objects.js";
import { someOf } from "../../base/text.js";
import type { Run } from "../../model/results.js";
import { reachedNode, type Tested, testedIn, type Trait, valuesOf } from "./traits.js";

/** The tag of an image from packages is a hash of its recipe, and its id differs on every engine that builds it. */
const PACKAGES_IMAGE = /^nodeproof\/node:v.+-[0-9a-f]{8}$/;

const OF_A_TARGET: Trait[] = ["kubelet", "kubelet binary", "runtime", "OCI runtime"];
const OF_A_RUN: Trait[] = ["runtime binaries", "kubelet config", "kind config"];

/** One trait that the runs do not agree on. */
interface Disagreement {
  /** Such as "kubelet binary of 1.34". */
  what: string;
  trait: Trait;
  among: Tested[];
}

function imageTrait(tested: Tested[]): Trait {
  const images = tested.map(({ target }) => target).filter(({ image, imageDigest }) => image ?? imageDigest);
  // One recipe may meet newer packages on another runner. The recorded software would show that.
  const byTag = images.every(({ image = "", software }) => PACKAGES_IMAGE.test(image) && software);
  return byTag || images.some(({ imageDigest }) => !imageDigest) ? "image" : "image digest";
}

function disagreements(runs: Run[]): Disagreement[] {
  const tested = testedIn(runs).filter(reachedNode);
  const ofTargets = [...groupBy(tested, ({ target }) => target.id)].flatMap(([id, among]) =>
    [...OF_A_TARGET, imageTrait(among)].map((trait) => ({ what: `${trait} of ${id}`, trait, among })),
  );
  const ofRuns = OF_A_RUN.map((trait) => ({ what: trait, trait, among: tested }));
  return [...ofTargets, ...ofRuns].filter(({ trait, among }) => valuesOf(among, trait).length > 1);
}

/** Each way in which the runs are of more than one build, such as "the runtime of 1.34 is A and B". */
export function buildDifferences(runs: Run[]): string[] {
  return disagreements(runs).map(({ what, trait, among }) => {
    const values = valuesOf(among, trait);
    return `the ${what} is ${values.length > 3 ? someOf(values, 3) : values.join(" and ")}`;
  });
}

/** The shards of one plan must be of one build. Over several nights, each of them must have seen the same builds. */
export function buildGaps(runs: Run[]): string[] {
  const sharded = runs.filter(({ shard }) => shard);
  return [...groupBy(sharded, ({ planHash, shard }) => `${planHash}/${shard?.total}`).values()]
    .flatMap((ofPlan) => disagreements(ofPlan))
    .flatMap(({ what, trait, among }) => {
      const shards = [...groupBy(among, ({ run: { shard } }) => `${shard?.index}/${shard?.total}`)]
        .map(([shard, own]) => ({ shard, values: valuesOf(own, trait).join(" and ") }))
        .filter(({ values }) => values !== "");
      const parts = [...groupBy(shards, ({ values }) => values)].map(
        ([values, same]) => `${values} in shard ${same.map(({ shard }) => shard).join(" and ")}`,
      );
      return parts.length > 1 ? `The shards are of different builds: the ${what} is ${parts.join(", but ")}.` : [];
    });
}
