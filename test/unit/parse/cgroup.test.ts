import { expect } from "chai";
import { parseCgroup } from "../../../lib/parse/cgroup.js";
import { cpuWeightsFor } from "../../../suites/resources/cpu-weights.js";

const parse = (files: Record<string, string>) => parseCgroup(new Map(Object.entries(files)));

describe("a cgroup", () => {
  const v1 = { "cpu.shares": "61", "cpu.cfs_period_us": "100000" };
  const limited = { cpuLimit: 0.3, cpuPeriod: 100, memoryLimit: 4096, swapLimit: 0 };
  const unlimited = { cpuLimit: Infinity, memoryLimit: Infinity, swapLimit: Infinity, pidsLimit: Infinity };

  it("has the same limits on v1 and v2", () => {
    const memory = { "memory.limit_in_bytes": "4096", "memory.memsw.limit_in_bytes": "4096" };
    expect(parse({ ...v1, "cpu.cfs_quota_us": "30000", ...memory })).to.include({
      ...limited,
      version: 1,
      cpuWeight: 61,
    });
    expect(
      parse({
        "cpu.weight": "3",
        "cpu.max": "30000 100000",
        "memory.max": "4096",
        "memory.swap.max": "0",
        "memory.oom.group": "1",
      }),
    ).to.include({ ...limited, version: 2, cpuWeight: 3, oomKillsAll: true });
  });

  it("has Infinity for each way of saying no limit", () => {
    const memory = {
      "memory.limit_in_bytes": "9223372036854771712",
      "memory.memsw.limit_in_bytes": "9223372036854771712",
    };
    expect(parse({ ...v1, "cpu.cfs_quota_us": "-1", "pids.max": "max", ...memory })).to.include(unlimited);
    expect(
      parse({
        "cpu.weight": "1",
        "cpu.max": "max 100000",
        "memory.max": "max",
        "memory.swap.max": "max",
        "pids.max": "max",
      }),
    ).to.include(unlimited);
  });

  it("has its limit of huge pages on both versions, and Memory QoS on v2", () => {
    const v2 = { "cpu.weight": "1", "cpu.max": "max 100000", "memory.max": "max" };
    const old = { ...v1, "cpu.cfs_quota_us": "-1", "memory.limit_in_bytes": "4096" };
    expect(parse({ ...v2, "memory.high": "max", "memory.min": "8192", "hugetlb.2MB.max": "0" })).to.include({
      memoryThrottle: Infinity,
      memoryProtection: 8192,
      hugePagesLimit: 0,
    });
    expect(parse({ ...old, "hugetlb.2MB.limit_in_bytes": "2097152" })).to.include({
      memoryThrottle: undefined,
      hugePagesLimit: 2097152,
    });
  });

  it("names a file that it cannot do without", () => {
    expect(() => parse({ ...v1, "cpu.cfs_quota_us": "-1" })).to.throw("no memory.limit_in_bytes");
  });

  it("has the weight of a request, by either conversion on v2", () => {
    expect([0, 0.06, 1, 1000].map((cpus) => cpuWeightsFor(cpus, 1))).to.deep.equal([[2], [61], [1024], [262144]]);
    expect([0, 1, 1000].map((cpus) => cpuWeightsFor(cpus, 2))).to.deep.equal([[1], [39, 100], [10000]]);
  });
});
