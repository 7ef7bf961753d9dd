export {
  type Pressure,
  NO_THRESHOLDS,
  NODE_MEMORY,
  POD_MEMORY,
  DISK_BYTES,
  DISK_INODES,
  PIDS,
  consumer,
  runMeasured,
  consume,
  consumeMeasured,
  untilEvicted,
} from "nodeproof";
