import { pace } from "../../base/pace.js";
import { PodStarts } from "./pod-starts.js";

/** The kubelet promises no time for a pod's start. */
const START_SECONDS = 120;
/** With its own clocks, the kubelet takes up to two minutes to measure a volume, and as long to notice one. */
const REAL_TIME_SECONDS = 360;

/** The time of one spec, in seconds. It stands still while the node does, when a kubelet can do neither right nor wrong. */
export class SpecClock {
  /** Whether the kubelet keeps its own clocks. */
  readonly realTime: boolean;
  readonly starts: PodStarts = new PodStarts(() => this.now());
  private lostSeconds = 0;

  constructor(realTime: boolean) {
    this.realTime = realTime;
  }

  now(): number {
    return performance.now() / 1000 - this.lostSeconds;
  }

  /** Is told that the node has stood still for this long. */
  lose(seconds: number): void {
    this.lostSeconds += seconds;
  }

  /** Begins a wait, and returns what tells when its patience is up. The time that pods take to start is not counted. */
  patience(within: number): () => boolean {
    const began = this.now();
    const seconds = pace.seconds(within + (this.realTime ? REAL_TIME_SECONDS : 0));
    const longest = pace.seconds(START_SECONDS);
    return () => this.now() - seconds >= Math.min(Math.max(began, this.starts.lastEnd(longest)), began + longest);
  }

  /** Calls back after this many seconds, and returns what cancels that. */
  after(seconds: number, callback: () => void): () => void {
    const due = this.now() + seconds;
    const look = (): void => {
      if (this.now() >= due) callback();
      else timer = setTimeout(look, Math.min(due - this.now(), seconds) * 1000);
    };
    let timer = setTimeout(look, seconds * 1000);
    return () => clearTimeout(timer);
  }
}
