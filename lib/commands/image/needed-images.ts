import { namesOf, TEST_REGISTRY, WORKLOAD_BUSYBOX } from "../../providers/kind/image/references.js";
import { chooseRelease, officialImage } from "../../providers/kind/image/releases.js";
import type { RunOptions } from "../../runner/options.js";
import type { Plan, PlannedTarget } from "../../runner/plan/plan.js";

function nodeImageOf(target: PlannedTarget): string[] {
  if (!("request" in target)) return [];
  const { request } = target;
  if ("image" in request) return [request.image];
  const { registry } = chooseRelease(request);
  return registry === undefined ? [] : [officialImage(registry)];
}

/** The images that a run pulls on an engine that has none, under the names that it asks for. */
export function neededImages(
  plan: Plan,
  { imageSource, mirror }: Pick<RunOptions, "imageSource" | "mirror">,
): string[] {
  if (plan.specs.length === 0 || (imageSource === "packages" && mirror === undefined)) return [];
  const needsRegistry = plan.specs.some(
    ({ requirements }) => !requirements.inapplicable && requirements.needs.registry,
  );
  const images = [...plan.targets.flatMap(nodeImageOf), WORKLOAD_BUSYBOX, ...(needsRegistry ? [TEST_REGISTRY] : [])];
  return [...new Set(images.map((image) => namesOf(image, mirror)[0]))];
}
