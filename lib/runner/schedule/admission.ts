// Whether the host can take one more job. It is a pure function of what was measured.

export interface Pressure {
  /** Absent while no node has a pulse. */
  host?: {
    cpus: number;
    /** The tasks that are ready to run, for each CPU. */
    runQueue: number;
    /** The part of its time that an idle process on a node loses. */
    lag: number;
    /** The part of the time in which some task waits for a CPU. */
    cpuPressure?: number;
  };
  /** Of the pods that have started lately. */
  podStartSeconds?: number;
}

export interface Demand {
  running: number;
  /** Those that began so lately that no measure shows them yet. */
  unseen: number;
  /** Since the last job began. */
  quietSeconds: number;
  /** Whether a job that was starved waits or runs. */
  hasRerun: boolean;
  isBooting: boolean;
}

/** Idle nodes alone make half of this queue on a busy host, and jobs compute in bursts. Three times as long a one starves them. */
const RUN_QUEUE = 12;
const LEAST_RUN_QUEUE = 1.5;
const TASKS_OF_A_NEW_JOB = 3;
const MOST_LAG = 0.15;
/** On a slower host the same queue means slower starts, so it is kept shorter in proportion. */
const POD_START_SECONDS = 6;
const QUICK_START_SECONDS = 4;
const LEAST_TRIAL_SECONDS = 2;
/** The part of the usual load that is allowed beside a boot, whose own comes in great bursts. */
const SHARE_BESIDE_A_BOOT = 1 / 3;
const SHARE_BESIDE_A_RERUN = 2 / 3;
const LOW_CPU_PRESSURE = 0.5;
/** So many jobs may run while pods start in good time. */
const JOBS_WITHOUT_A_PULSE = 8;

export function hasRoom({ host, podStartSeconds }: Pressure, demand: Demand): boolean {
  const { running, unseen, quietSeconds, hasRerun, isBooting } = demand;
  if (running === 0) return true;
  const restraint = isBooting ? SHARE_BESIDE_A_BOOT : hasRerun ? SHARE_BESIDE_A_RERUN : 1;
  // Until a pod has started, the host may be a slow one.
  const share = (podStartSeconds === undefined ? 1 / 2 : Math.min(1, POD_START_SECONDS / podStartSeconds)) * restraint;
  if (!host) return running < JOBS_WITHOUT_A_PULSE * share;
  const { cpus, runQueue, lag, cpuPressure = 1 } = host;
  if (lag > MOST_LAG) return false;
  // Where hardly any task waits, those that are counted run on CPUs of their own.
  const queue = cpuPressure < LOW_CPU_PRESSURE ? Math.min(runQueue, 1) : runQueue;
  if (queue + (unseen * TASKS_OF_A_NEW_JOB) / cpus < Math.max(RUN_QUEUE * share, LEAST_RUN_QUEUE)) return true;
  // The queue may be other people's, and not hold up the nodes. So one job at a time tries, while pods start quickly.
  const startSeconds = podStartSeconds ?? QUICK_START_SECONDS;
  return (
    restraint === 1 &&
    startSeconds <= QUICK_START_SECONDS &&
    quietSeconds >= Math.max(startSeconds, LEAST_TRIAL_SECONDS)
  );
}
