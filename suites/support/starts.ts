import { check, eventually, expect, occurrences, present, statusIn, type Pod, type TestPod } from "nodeproof";

export const STARTED = "started";

/** The kubelet gives a ConfigMap or a Secret one second to arrive, so on a busy host a try or two may fail. */
const TRIES = 3;

async function failedTries(pod: TestPod, container: string): Promise<number> {
  const failures = (await pod.events()).filter(({ reason }) => reason === "Failed");
  return occurrences(failures.filter(({ involvedObject }) => involvedObject.fieldPath?.endsWith(`{${container}}`)));
}

/** STARTED, or "REASON: MESSAGE", or undefined while the container is on its way. */
function outcomeIn(pod: Pod, container: string): string | undefined {
  if (pod.status?.reason) return `${pod.status.reason}: ${pod.status.message}`;
  const { running, terminated, waiting } = statusIn(pod, container)?.state ?? {};
  if (terminated?.reason === "StartError") return `StartError: ${terminated.message}`;
  if ((running ?? terminated) || waiting?.reason === "CrashLoopBackOff") return STARTED;
  return waiting?.reason?.endsWith("Error") ? `${waiting.reason}: ${waiting.message}` : undefined;
}

/** Waits until a container has started or is refused. Returns STARTED, or "REASON: MESSAGE". */
export async function startOf(pod: TestPod, container = "main", expectedCause?: RegExp): Promise<string> {
  const outcomeOf = (object: Pod): string => present(outcomeIn(object, container), `the start of ${container}`);
  const mayPass = (outcome: string): boolean =>
    outcome.startsWith("CreateContainerConfigError") && !expectedCause?.test(outcome);
  const isDecided = (object: Pod): boolean => outcomeIn(object, container) !== undefined;
  const first = outcomeOf(await pod.until(`starts or refuses ${container}`, isDecided));
  if (!mayPass(first)) return first;
  return eventually(`container ${container} starts or is refused again`, async () => {
    const outcome = outcomeOf(await pod.object());
    if (mayPass(outcome))
      expect(await failedTries(pod, container), `its tries that ended in ${outcome}`).to.be.at.least(TRIES);
    return outcome;
  });
}

/** Checks the phase and the warning of a pod that the kubelet has rejected, or of which it has refused a container. */
export async function checkRefusalIsShown(pod: TestPod, container: string, cause: RegExp): Promise<void> {
  const { reason, phase, ephemeralContainerStatuses = [] } = await pod.status();
  const isEphemeral = ephemeralContainerStatuses.some(({ name }) => name === container);
  check("the phase after the refusal", phase, (it) =>
    it.to.equal(reason ? "Failed" : isEphemeral ? "Running" : "Pending"),
  );
  await untilWarning(pod, reason ?? "Failed", cause);
}

/** Asserts that a container does not start, for this reason and with a message and a warning that give this cause. */
export async function expectRefused(pod: TestPod, container: string, reason: string, cause: RegExp): Promise<void> {
  expect(await startOf(pod, container, cause), `the start of ${container}`)
    .to.match(new RegExp(`^${reason}: `))
    .and.to.match(cause);
  await checkRefusalIsShown(pod, container, cause);
}

/** Waits until the kubelet has admitted and started a pod or has ended it. The verdict is "Running" or the reason. */
export async function verdictOn(pod: TestPod): Promise<{ verdict: string; message: string; hasContainer: boolean }> {
  const { status = {} } = await pod.until("is started or rejected", (now) => now.status?.phase !== "Pending");
  const { reason, phase = "", message = "", initContainerStatuses = [], containerStatuses = [] } = status;
  const hasContainer = [...initContainerStatuses, ...containerStatuses].some(({ containerID }) => containerID);
  return { verdict: reason ?? phase, message, hasContainer };
}

/** Waits for an event about a pod, and asserts that it is a warning. */
export async function untilWarning(pod: TestPod, reason: string, message: RegExp): Promise<void> {
  expect((await pod.untilEvent(reason, message)).type, `the type of ${reason}`).to.equal("Warning");
}

/** What the API server or the kubelet says when it refuses a request, or "accepted". */
export function refusalOf(request: Promise<unknown>): Promise<string> {
  return request.then(
    () => "accepted",
    (error: Error) => error.message,
  );
}
