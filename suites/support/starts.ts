import {
  eventually,
  expect,
  occurrences,
  present,
  type ContainerStatus,
  type KubeEvent,
  type Pod,
  type TestPod,
} from "nodeproof";

export const STARTED = "started";

/** The kubelet gives a ConfigMap or a Secret one second to arrive, so on a busy host a try or two may fail. */
const TRIES = 3;

function statusIn({ status = {} }: Pod, container: string): ContainerStatus | undefined {
  const { initContainerStatuses = [], containerStatuses = [], ephemeralContainerStatuses = [] } = status;
  return [...initContainerStatuses, ...containerStatuses, ...ephemeralContainerStatuses].find(
    ({ name }) => name === container,
  );
}

async function failedTries(pod: TestPod, container: string): Promise<number> {
  const failures = (await pod.events()).filter(({ reason }) => reason === "Failed");
  return occurrences(failures.filter(({ involvedObject }) => involvedObject.fieldPath?.endsWith(`{${container}}`)));
}

/** Waits until a container has started or is refused. Returns STARTED, or "REASON: MESSAGE". */
export function startOf(pod: TestPod, container = "main", expectedCause?: RegExp): Promise<string> {
  const outcome = async (): Promise<string> => {
    const object = await pod.object();
    if (object.status?.reason) return `${object.status.reason}: ${object.status.message}`;
    const { state = {} } = present(statusIn(object, container), "its status");
    if (state.terminated?.reason === "StartError") return `StartError: ${state.terminated.message}`;
    if (state.running ?? state.terminated) return STARTED;
    const { reason = "", message = "" } = state.waiting ?? {};
    if (reason === "CrashLoopBackOff") return STARTED;
    const waiting = `${reason}: ${message}`;
    expect(reason, "the reason for which it waits").to.match(/Error$/);
    if (reason === "CreateContainerConfigError" && !expectedCause?.test(message))
      expect(await failedTries(pod, container), `its tries that ended in ${waiting}`).to.be.at.least(TRIES);
    return waiting;
  };
  return eventually(`container ${container} starts or is refused`, outcome);
}

/** Asserts that a container does not start, for this reason and with a message that gives this cause. */
export async function expectRefused(pod: TestPod, container: string, reason: string, cause: RegExp): Promise<void> {
  expect(await startOf(pod, container, cause), `the start of ${container}`)
    .to.match(new RegExp(`^${reason}: `))
    .and.to.match(cause);
}

export type Termination = NonNullable<NonNullable<ContainerStatus["state"]>["terminated"]>;

/** Waits until a container has ended, and returns how it first did, also if it has been restarted since. */
export function endOf(pod: TestPod, container = "main"): Promise<Termination> {
  const history = pod.history();
  const termination = (): Termination => {
    const statuses = history.states().map((state) => statusIn(state, container));
    const endings = statuses.map((status) => status?.lastState?.terminated ?? status?.state?.terminated);
    return present(endings.find(Boolean), `in ${JSON.stringify(statuses.at(-1)?.state)} its end`);
  };
  return eventually(`container ${container} has ended`, termination);
}

/** Waits for a warning about a pod. */
export function untilWarning(pod: TestPod, reason: string, message: RegExp): Promise<KubeEvent> {
  const warning = async (): Promise<KubeEvent> => {
    const warnings = (await pod.events()).filter(({ type }) => type === "Warning");
    const found = warnings.find((event) => event.reason === reason && message.test(event.message ?? ""));
    return present(found, `among [${warnings.map((event) => `${event.reason}: ${event.message}`).join("; ")}] it`);
  };
  return eventually(`there is the warning ${reason}`, warning);
}

/** What the API server or the kubelet says when it refuses a request, or "accepted". */
export function refusalOf(request: Promise<unknown>): Promise<string> {
  return request.then(
    () => "accepted",
    (error: Error) => error.message,
  );
}
