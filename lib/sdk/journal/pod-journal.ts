import { expect } from "chai";
import { containersIn, statusesIn } from "../../kube/statuses.js";
import type { Pod } from "../../kube/objects.js";
import type { NodeShell } from "../../kubelet/node-shell.js";
import { podFolder } from "../../kubelet/pod-folder.js";
import { present } from "../checks/present.js";
import { assertArguments } from "../declare/arguments.js";
import type { PodHistory } from "../handles/pod-history.js";
import { eventually, type Patience } from "../waits/waits.js";
import { LogStream, type LoggingPod } from "../workloads/followed-log.js";
import { switching, TOLD, type ProbeType } from "./actions.js";
import { Journal } from "./journal.js";
import { commandInside, JOURNAL_VOLUME } from "./script.js";

interface JournaledPod extends LoggingPod {
  uid: string;
  object: () => Promise<Pod>;
  history: () => PodHistory;
  logs: (container: string) => Promise<string>;
  exec: (command: string[], container: string) => Promise<unknown>;
  sh: (script: string, container: string) => Promise<string>;
  delete: (gracePeriodSeconds?: number) => Promise<void>;
}

/** The journal of a pod of `journaled` containers. It is read from their logs, so it needs only `pods` access. */
export class PodJournal {
  private readonly pod: JournaledPod;
  private readonly shell: (what: string) => NodeShell;
  /** Every line that any reading has given. A log holds all earlier steps of the pod, so together they have no gap. */
  private readonly lines: Set<string> = new Set();
  /** By the id of the container's instance. */
  private readonly streams: Map<string, LogStream> = new Map();
  private folder: string | undefined;

  constructor(pod: JournaledPod, shell: (what: string) => NodeShell) {
    this.pod = pod;
    this.shell = shell;
  }

  /** The journal up to the last step of a container at least. */
  async read(container: string): Promise<Journal> {
    present(this.pod.history().status(container).containerID, `an instance of ${container}`);
    const journal = this.add(await this.pod.logs(container));
    expect(journal.starts(), `the starts in the log of ${container}`).to.include(container);
    return journal;
  }

  /** The whole journal as it is now, by an exec in a running container. */
  async readNow(container: string): Promise<Journal> {
    return this.add(`${await this.pod.sh(`cat /${JOURNAL_VOLUME}/journal`, container)}\n`);
  }

  /** The whole journal as it is now, with neither the kubelet nor the runtime. Needs `host`. */
  async readFromNode(): Promise<Journal> {
    const shell = this.shell("pod.journal.readFromNode()");
    return this.add(`${await shell.readFile(await this.fileOnNode(shell))}\n`);
  }

  /**
   * Waits until a step such as "main exits" has happened this many times, and returns the journal up to then at least.
   * Each time has a deadline of its own, since a back-off may lie between two.
   */
  async until(step: string, times = 1, patience?: Patience): Promise<Journal> {
    assertArguments("pod.journal.until()", "text", step);
    assertArguments("pod.journal.until()", "a finite number", times);
    const untilTime = (time: number): Promise<Journal> => {
      const happened = async (): Promise<Journal> => {
        const journal = await this.latest(step.split(" ")[0] ?? "", (read) => read.count(step) >= times);
        expect(journal.count(step), `its times in: ${journal.steps().slice(-12).join(", ")}`).to.be.at.least(time);
        return journal;
      };
      return eventually(times === 1 ? step : `${step}, ${time} of ${times} times`, happened, patience);
    };
    let journal = await untilTime(1);
    while (journal.count(step) < times) journal = await untilTime(journal.count(step) + 1);
    return journal;
  }

  /** Adds the step "CONTAINER is told to go on", which ends that container's "await tell". */
  async tell(container: string): Promise<void> {
    // The exec may die with the container, so its exit code says nothing.
    await this.pod.exec(commandInside("say", TOLD), container);
  }

  /** Like `tell`, with neither the kubelet nor the runtime. Needs `host`. */
  async tellFromNode(container: string): Promise<void> {
    const append = 'echo "$(date +%s.%6N) - $1 - kept $2" >>"$3"';
    const shell = this.shell("pod.journal.tellFromNode()");
    await shell.sh(append, container, TOLD, await this.fileOnNode(shell));
  }

  /** Gives a running container's probe new results, such as "-" or "--+", and adds the step "CONTAINER switches TYPE". */
  async switchProbe(container: string, type: ProbeType, results: string): Promise<void> {
    const script = `say switches ${type}; ${switching(type, results)}`;
    // The new result may end the container, and the exec with it.
    await this.pod.exec(commandInside("eval", script), container);
  }

  /** Follows the logs of the running containers, which go with a deleted pod. The result waits until they have ended. */
  async follow(): Promise<(patience?: Patience) => Promise<Journal>> {
    const pod = await this.pod.object();
    // Admission may have injected a container, which writes no journal.
    const writers = [...containersIn(pod), ...(pod.spec?.ephemeralContainers ?? [])]
      .filter(({ volumeMounts }) => volumeMounts?.some(({ name }) => name === JOURNAL_VOLUME))
      .map(({ name }) => name);
    const running = statusesIn(pod).filter(({ name, state }) => state?.running && writers.includes(name));
    expect(running.length, "the running containers").to.be.above(0);
    const logs = running.map(({ name, containerID = name }) => ({ name, log: this.stream(name, containerID) }));
    const untilAll = (what: string, isDone: (log: LogStream) => boolean, patience?: Patience): Promise<unknown> => {
      const others = (): string[] => logs.filter(({ log }) => !isDone(log)).map(({ name }) => name);
      return eventually(what, () => expect(others().join(), "the others").to.equal(""), patience);
    };
    await untilAll("each container's log is followed", (log) => log.lines().length > 0);
    return async (patience) => {
      await untilAll("the containers have ended", (log) => log.hasEnded(), patience);
      return Journal.of(this.lines);
    };
  }

  /** Deletes the pod, and returns the journal up to the end of the containers that were running. */
  async throughDeletion(gracePeriodSeconds?: number): Promise<Journal> {
    const untilEnded = await this.follow();
    await this.pod.delete(gracePeriodSeconds);
    return untilEnded();
  }

  /** Costs no request while the container's log is followed, which it is from the first reading that is not enough. */
  private async latest(container: string, isEnough: (journal: Journal) => boolean): Promise<Journal> {
    // The history also tells the wait which pod it reads, so that it ends at once if that was rejected.
    const history = this.pod.history();
    const known = Journal.of(this.lines);
    if (known.count(container) > 0 && isEnough(known)) return known;
    const { containerID = "", state } = history.status(container);
    if (this.streams.get(containerID)?.isOpen) return known;
    const journal = await this.read(container);
    if (state?.running && !isEnough(journal)) this.stream(container, containerID);
    return journal;
  }

  private stream(container: string, id: string): LogStream {
    const open = this.streams.get(id);
    if (open?.isOpen) return open;
    const stream = new LogStream(this.pod, container, (line) => this.lines.add(line));
    this.streams.set(id, stream);
    return stream;
  }

  /** A last line that has no end yet is left out. */
  private add(text: string): Journal {
    for (const line of text.split("\n").slice(0, -1)) this.lines.add(line);
    return Journal.of(this.lines);
  }

  private async fileOnNode(shell: NodeShell): Promise<string> {
    const volume = this.pod
      .history()
      .latest()
      .spec?.volumes?.find(({ name }) => name === JOURNAL_VOLUME);
    if (volume?.hostPath) return `${volume.hostPath.path}/journal`;
    this.folder ??= await podFolder(shell, this.pod.uid);
    return `${this.folder}/volumes/kubernetes.io~empty-dir/${JOURNAL_VOLUME}/journal`;
  }
}
