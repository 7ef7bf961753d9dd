import { check, checkEach, expect, pods, present, requiring, useNode } from "nodeproof";
import { capacityOf, nodeTime } from "../support/node.js";
import { MiB, secondsOf } from "../support/units.js";
import { busyPod, holdMemory, runtimeIdOf, throttledPod } from "../support/workloads.js";
import { CADVISOR, expectAnswer, labelsOf, measuredPod, PROBES, RESOURCE, untilScraped } from "./endpoints.js";

describe("Metrics", () => {
  const node = useNode({ estimate: 7 });

  requiring({ estimate: 2 }).it("machine_* give the node's CPUs and memory", async () => {
    const facts = { machine_cpu_cores: node.host.cpus.length, machine_memory_bytes: await capacityOf(node, "memory") };
    const scrape = await untilScraped(node, CADVISOR, "answers", (answer) => {
      expectAnswer(answer, CADVISOR);
      return answer;
    });

    checkEach(Object.entries(facts), ([metric, value]) => expect(scrape.value(metric), metric).to.equal(value));
  });

  it("/metrics/cadvisor names a container's real id and image", async () => {
    const pod = await node.run(pods.idle());
    const { image } = await pod.containerStatus();
    const id = await runtimeIdOf(pod);
    const { labels } = await untilScraped(node, CADVISOR, "has the container", (scrape) =>
      scrape.sample("container_memory_working_set_bytes", labelsOf(pod)),
    );

    expect(labels).to.include({ name: id, image });
    expect(labels.id?.replaceAll("_", "-"), "its cgroup").to.include(id).and.to.include(pod.uid);
  });

  it("container_spec_* give a container's limits", async () => {
    const pod = await node.run(pods.guaranteed({ cpu: "250m", memory: "48Mi" }));

    await untilScraped(node, CADVISOR, "has the limits", (scrape) => {
      const spec = (field: string): number => scrape.value(`container_spec_${field}`, labelsOf(pod));
      expect(spec("cpu_quota") / spec("cpu_period"), "the CPU limit").to.equal(0.25);
      expect(spec("memory_limit_bytes"), "the memory limit").to.equal(48 * MiB);
    });
  });

  it("container_cpu_cfs_throttled_* rise for a container that wants more than its limit", async () => {
    const pod = await node.run(throttledPod());

    await untilScraped(node, CADVISOR, "shows throttling", (scrape) => {
      const cfs = (field: string): number => scrape.value(`container_cpu_cfs_${field}_total`, labelsOf(pod));
      expect(cfs("throttled_periods"), "throttled periods").to.be.within(5, cfs("periods"));
      expect(cfs("throttled_seconds"), "throttled seconds").to.be.above(0);
    });
  });

  for (const [endpoint, versions] of [[CADVISOR], [RESOURCE, ">=1.18"]] as const) {
    requiring({ versions }).it(`${endpoint} gives the memory that a container holds`, async () => {
      const pod = await node.run(pods.idle({ first: holdMemory(32 * MiB) }));

      await untilScraped(node, endpoint, "has the working set", (scrape) => {
        expect(scrape.value("container_memory_working_set_bytes", labelsOf(pod))).to.be.within(32 * MiB, 40 * MiB);
      });
    });

    requiring({ versions }).it(
      `${endpoint} stamps a container's samples with the time of their measurement`,
      async () => {
        const pod = await node.run(busyPod());
        const began = await nodeTime(node);

        await untilScraped(node, endpoint, "has newer samples", async (scrape) => {
          for (const metric of ["container_cpu_usage_seconds_total", "container_memory_working_set_bytes"]) {
            const stamp = present(scrape.sample(metric, labelsOf(pod)).timestampMs, `the timestamp of ${metric}`);
            expect(stamp / 1000, `the timestamp of ${metric}`).to.be.within(began, await nodeTime(node));
          }
        });
      },
    );
  }

  for (const [endpoint, versions] of [[CADVISOR], [RESOURCE, ">=1.22"]] as const) {
    requiring({ versions }).it(`${endpoint} gives the time at which a container started`, async () => {
      const began = await nodeTime(node);
      const pod = await node.run(pods.idle());
      const startedAt = secondsOf((await pod.containerStatus()).state?.running?.startedAt);
      const value = await untilScraped(node, endpoint, "has the container", (scrape) =>
        scrape.value("container_start_time_seconds", labelsOf(pod)),
      );

      // The status has whole seconds, and cAdvisor takes the time of the cgroup's files when it first looks.
      expect(value).to.be.within(Math.floor(began), endpoint === CADVISOR ? await nodeTime(node) : startedAt + 1);
    });
  }

  // Prometheus drops a sample whose timestamp is an hour old.
  requiring({ versions: ">=1.22" }).it("/metrics/resource does not backdate container_start_time_seconds", async () => {
    const pod = await node.run(pods.idle());
    const began = await nodeTime(node);

    await untilScraped(node, RESOURCE, "has a current sample", (scrape) => {
      // A sample without a timestamp gets that of the scrape.
      const { value, timestampMs = Infinity } = scrape.sample("container_start_time_seconds", labelsOf(pod));
      const stamp = timestampMs / 1000;
      const past = Math.abs(stamp - value) < 1 ? "the container's start" : `${stamp}`;
      check("the timestamp of container_start_time_seconds", stamp >= began ? "current" : past, (it) =>
        it.to.equal("current"),
      );
    });
  });

  requiring({ versions: ">=1.34", estimate: 10 }).it(
    "container_pressure_* are left out unless they are measured",
    async () => {
      const pod = await node.run(throttledPod());
      const isMeasured = (await node.sh("cat /sys/fs/cgroup/cpu.pressure 2>/dev/null || true")) !== "";

      await untilScraped(
        node,
        CADVISOR,
        `has ${isMeasured ? "the" : "no"} pressure of a throttled container`,
        (scrape) => {
          expect(scrape.value("container_cpu_cfs_throttled_periods_total", labelsOf(pod))).to.be.above(5);
          const waited = scrape.samples("container_pressure_cpu_waiting_seconds_total", labelsOf(pod))[0]?.value;
          if (isMeasured)
            expect(present(waited, "its pressure"), "the seconds that it waited for a CPU").to.be.above(0);
          else check("the pressure that the kernel does not measure", waited, (it) => it.to.equal(undefined));
        },
      );
    },
  );

  it("prober_probe_total names the real pod and container", async () => {
    const pod = await node.run(measuredPod());
    const { labels } = await untilScraped(node, PROBES, "has the pod", (scrape) =>
      scrape.sample("prober_probe_total", { pod_uid: pod.uid, result: "successful" }),
    );

    checkEach(Object.entries(labelsOf(pod)), ([label, value]) =>
      check(`the label ${label}`, labels[label], (it) => it.to.equal(value)),
    );
  });

  requiring({ estimate: 10 }).it(
    "prober_probe_total counts each run of a probe under its type and result",
    async () => {
      // It fails twice, passes three times, and then hangs, which holds the counts still.
      const script = "echo >>/runs; n=$(wc -l </runs); [ $n -le 5 ] || sleep 600; [ $n -gt 2 ]";
      const readinessProbe = { exec: { command: ["sh", "-c", script] }, periodSeconds: 1, timeoutSeconds: 600 };
      const pod = await node.run(pods.idle({ container: { readinessProbe } }));

      await untilScraped(node, PROBES, "has the five results", (scrape) => {
        const series = scrape.samples("prober_probe_total", { pod_uid: pod.uid }).filter(({ value }) => value > 0);
        const counts = series.map(({ labels: { probe_type, result }, value }) => `${probe_type} ${result} ${value}`);
        expect(counts.sort().join(", ")).to.equal("Readiness failed 2, Readiness successful 3");
      });
    },
  );
});
