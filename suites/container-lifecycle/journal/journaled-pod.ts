import { eventually, expect, present } from "nodeproof";
import type { ContainerStatus, History, KubeEvent, Pod, TestNode, TestPod } from "nodeproof";
import { Journal } from "./journal.js";
import { commandIn, JOURNAL } from "./shell.js";

function statusesOf({ status }: Pod): ContainerStatus[] {
  return [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
}

/** A pod of journaled containers, with every state that the API has had of it. */
export class JournaledPod {
  readonly pod: TestPod;
  private readonly history: History<Pod>;

  constructor(pod: TestPod) {
    this.pod = pod;
    this.history = pod.history();
  }

  states(): Pod[] {
    return this.history.states();
  }

  latest(): Pod {
    return present(this.states().at(-1), "the pod's latest state");
  }

  /** Every status that a container has had. */
  statuses(name: string): ContainerStatus[] {
    return this.states().flatMap((state) => statusesOf(state).filter((status) => status.name === name));
  }

  status(name: string): ContainerStatus {
    return present(this.statuses(name).at(-1), `the status of ${name}`);
  }

  /** Waits for a phase until the history has it too, since that has a watch of its own and may be behind. */
  async untilPhase(phase: "Running" | "Succeeded" | "Failed"): Promise<void> {
    await this.pod.untilPhase(phase);
    await eventually("its history has that phase", () => expect(this.latest().status?.phase).to.equal(phase));
  }

  /** Waits until a container runs after exactly this many restarts. */
  untilRunning(name: string, restarts = 0): Promise<ContainerStatus> {
    const runs = (): ContainerStatus => {
      const status = this.status(name);
      expect(status.state, "its state").to.have.property("running");
      expect(status.restartCount, "its restarts").to.equal(restarts);
      return status;
    };
    return eventually(`${name} runs after ${restarts} restarts`, runs);
  }

  /** The journal up to the last step of a container. */
  async read(name: string): Promise<Journal> {
    present(this.status(name).containerID, `an instance of ${name}`);
    const journal = Journal.of((await this.pod.logs(name)).split("\n").slice(0, -1));
    expect(journal.starts(), `the starts in the log of ${name}`).to.include(name);
    return journal;
  }

  /**
   * Waits until a step has happened this many times, and returns the journal up to then at least. Each time has a deadline
   * of its own, since a back-off may lie between two.
   */
  async until(step: string, times = 1): Promise<Journal> {
    const untilTime = (time: number): Promise<Journal> => {
      const happened = async (): Promise<Journal> => {
        const journal = await this.read(step.split(" ")[0] ?? "");
        expect(journal.count(step), `its times in: ${journal.steps().slice(-12).join(", ")}`).to.be.at.least(time);
        return journal;
      };
      return eventually(times === 1 ? step : `${step}, ${time} of ${times} times`, happened);
    };
    let journal = await untilTime(1);
    while (journal.count(step) < times) journal = await untilTime(journal.count(step) + 1);
    return journal;
  }

  /** The whole journal as it is now, by an exec in a running container. */
  async readNow(name: string): Promise<Journal> {
    return Journal.of((await this.pod.sh(`cat ${JOURNAL}`, name)).split("\n"));
  }

  /** Ends a container's `awaitWord`. The exec may die with the container, so its exit code says nothing. */
  async tell(name: string): Promise<void> {
    await this.pod.exec(commandIn(name, "say is told to go on"), name);
  }

  untilEvent(reason: string): Promise<KubeEvent> {
    const find = async (): Promise<KubeEvent> =>
      present(
        (await this.pod.events()).find((event) => event.reason === reason),
        "such an event",
      );
    return eventually(`there is a ${reason} event`, find);
  }

  /** Follows the logs of the running containers, which go with a deleted pod. The result waits for their end. */
  async follow(): Promise<() => Promise<Journal>> {
    const running = statusesOf(await this.pod.object()).filter(({ state }) => state?.running);
    expect(running.length, "the running containers").to.be.above(0);
    const logs = running.map(({ name }) => {
      const log = { name, lines: [] as string[], isOpen: true, failure: undefined as Error | undefined };
      const collect = async (): Promise<void> => {
        for await (const line of this.pod.followLogs(name)) log.lines.push(line);
        log.isOpen = false;
      };
      collect().catch((error: Error) => (log.failure = error));
      return log;
    });
    const untilNone = (what: string, isBehind: (log: (typeof logs)[number]) => boolean): Promise<unknown> =>
      eventually(what, () => {
        for (const { failure } of logs) if (failure) throw failure;
        expect(
          logs
            .filter(isBehind)
            .map(({ name }) => name)
            .join(),
          "the others",
        ).to.equal("");
      });
    await untilNone("each container's log is followed", ({ lines }) => lines.length === 0);
    return async () => {
      await untilNone("the containers have ended", ({ isOpen }) => isOpen);
      return Journal.of(logs.flatMap(({ lines }) => lines));
    };
  }

  /** Deletes the pod, and returns the journal up to the end of the containers that were running. */
  async delete(gracePeriodSeconds?: number): Promise<Journal> {
    const untilEnded = await this.follow();
    await this.pod.delete(gracePeriodSeconds);
    return untilEnded();
  }

  /** Waits until the deleted pod is gone, and returns the final phase that it was given before. */
  async finalPhase(): Promise<string | undefined> {
    await this.pod.untilGone();
    return eventually(
      "its last state is final",
      () => {
        const phase = this.latest().status?.phase;
        expect(phase, "its phase").to.be.oneOf(["Succeeded", "Failed"]);
        return phase;
      },
      { within: 15 },
    );
  }
}

export async function submit(node: TestNode, manifest: Pod): Promise<JournaledPod> {
  return new JournaledPod(await node.submit(manifest));
}

export async function run(node: TestNode, manifest: Pod): Promise<JournaledPod> {
  return new JournaledPod(await node.run(manifest));
}
