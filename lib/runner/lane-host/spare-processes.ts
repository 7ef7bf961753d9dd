import { LaneProcess } from "./lane-process.js";

/** Processes for a cluster's lanes, started ahead so that they load while it boots. */
export class SpareProcesses {
  private readonly specFiles: string[] | undefined;
  private readonly spares: LaneProcess[] = [];
  private unstarted: number;

  constructor(specFiles: string[] | undefined, count: number) {
    this.specFiles = specFiles;
    this.unstarted = count;
  }

  /** Only the first call starts any. */
  startAhead(): void {
    for (; this.unstarted > 0; this.unstarted--) this.spares.push(this.start());
  }

  take(): LaneProcess {
    return this.spares.shift() ?? this.start();
  }

  killRest(): void {
    this.unstarted = 0;
    for (const spare of this.spares.splice(0)) spare.kill();
  }

  private start(): LaneProcess {
    const child = new LaneProcess(this.specFiles);
    child.overhear(({ type }) => type === "loaded" && child.send({ type: "warm-up" }));
    return child;
  }
}
