import { HostError } from "../../../base/errors.js";
import { lastLines } from "../../../base/text.js";
import { isOnLoopback, namesOf } from "./references.js";
import { findImage, type ImageContext, type LocalImage } from "./store.js";

const PULL_MINUTES = 30;
/** How the engine words a registry's answer that it has no such image. */
const ABSENT = /not found|manifest unknown|name unknown/i;

/** An image is neither on the engine nor to be had. */
export class PullError extends HostError {
  /** "sealed": no registry was asked. "absent": the registry has no such image. */
  readonly why: "sealed" | "absent" | "failed";

  constructor(reference: string, reason: string, why: PullError["why"], fix?: string) {
    super(`${reference} could not be pulled: ${reason}`, fix);
    this.why = why;
  }
}

/** An image of Docker Hub's, or its copy from the mirror, if the engine has it. */
export async function findPulled(context: ImageContext, reference: string): Promise<LocalImage | undefined> {
  for (const name of namesOf(reference, context.mirror)) {
    const image = await findImage(context, name);
    if (image) return image;
  }
  return undefined;
}

async function pullAs(context: ImageContext, name: string): Promise<LocalImage | PullError> {
  const { engine, signal, say } = context;
  if (engine.sealed && !isOnLoopback(name)) {
    const fix = "Serve it from a registry on 127.0.0.1 and name that with --image-registry, or use your own engine.";
    return new PullError(name, "the private engine is sealed, and pulls only from loopback", "sealed", fix);
  }
  say(`pulling ${name}`);
  const { stderr } = await engine.tryDocker(["pull", "--quiet", "--", name], {
    signal,
    patience: PULL_MINUTES * 60,
  });
  const reason = lastLines(stderr, 3).replace("Error response from daemon: ", "");
  const fix = context.mirror
    ? "The mirror must answer, and hold what `nodeproof image list --needed` prints. `docker login` signs in to it."
    : "Check that the engine reaches the registry, sign in with `docker login`, or name a mirror with --image-registry.";
  return (
    (await findImage(context, name)) ?? new PullError(name, reason, ABSENT.test(reason) ? "absent" : "failed", fix)
  );
}

/** Finds an image on the engine, or pulls it. */
export async function obtainImage(context: ImageContext, reference: string): Promise<LocalImage | PullError> {
  const found = await findPulled(context, reference);
  if (found) return found;
  const [name, otherName] = namesOf(reference, context.mirror);
  const first = await pullAs(context, name);
  if (!(first instanceof PullError) || otherName === undefined) return first;
  const second = await pullAs(context, otherName);
  return second instanceof PullError && !(first.why === "absent" && second.why === "failed") ? first : second;
}

/**
 * Uses a substitute for an image that was not pulled, unless the user has named where it must come from. The pull's
 * failure is told whether or not the substitute works.
 */
export async function fallBack<T>(
  context: ImageContext,
  failure: PullError,
  substitute: string,
  make: () => Promise<T>,
): Promise<T> {
  if (context.mirror !== undefined) throw failure;
  // The sealed engine was never going to pull.
  if (failure.why === "sealed") return make();
  (context.warn ?? context.say)(`${failure.message}\nUsing ${substitute} in its place.`);
  return make().catch((error: unknown) => {
    if (!(error instanceof HostError)) throw error;
    throw new HostError(`${failure.message}\nNor could ${substitute} take its place: ${error.message}`, failure.fix);
  });
}
