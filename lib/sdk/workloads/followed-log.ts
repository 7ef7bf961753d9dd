import { expect } from "chai";
import { eventually } from "../waits/waits.js";

/** What is needed of a pod to follow a log. */
export interface LoggingPod {
  name: string;
  followLogs: (container?: string) => AsyncIterable<string>;
}

/** A container's log as it has arrived so far. Unlike `pod.logs()`, it can be read after the pod is gone. */
export interface FollowedLog {
  /** Throws if the stream broke, since a log that was cut short proves nothing. */
  lines: () => string[];
  /** Waits until the log ends, which it does with its container or at any time after an eviction, and returns all its lines. */
  untilEnded: (options?: { within?: number }) => Promise<string[]>;
}

/** One request for a container's log, which collects its lines until it ends. */
export class LogStream {
  /** False once it has ended or broken. */
  isOpen = true;
  private readonly seen: string[] = [];
  private failure: Error | undefined;

  constructor(pod: LoggingPod, container: string | undefined, onLine?: (line: string) => void) {
    const collect = async (): Promise<void> => {
      for await (const line of pod.followLogs(container)) {
        this.seen.push(line);
        onLine?.(line);
      }
    };
    void collect()
      .catch((error: Error) => (this.failure = error))
      .finally(() => (this.isOpen = false));
  }

  /** Throws if the stream broke, and so does `hasEnded`. */
  lines(): string[] {
    if (this.failure) throw this.failure;
    return [...this.seen];
  }

  hasEnded(): boolean {
    if (this.failure) throw this.failure;
    return !this.isOpen;
  }
}

/** Follows the log of a running container, and waits for its first line, which shows that the stream is open. */
export async function followLog(pod: LoggingPod, container?: string): Promise<FollowedLog> {
  const stream = new LogStream(pod, container);
  const lines = (): string[] => stream.lines();
  await eventually(`${pod.name} has logged a line`, () => expect(lines().length, "its lines").to.be.above(0));
  const ended = (): string[] => {
    const all = lines();
    expect(stream.hasEnded(), `whether it has ended, after "${all.at(-1)}"`).to.equal(true);
    return all;
  };
  return { lines, untilEnded: (options) => eventually(`the log of ${pod.name} ends`, ended, options) };
}
