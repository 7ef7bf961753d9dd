import {
  busyPod,
  capacityOf,
  check,
  checkEach,
  eventually,
  expect,
  holdMemory,
  pods,
  present,
  requiring,
  useNode,
  type TestPod,
} from "nodeproof";
import { bareId } from "../support/container-id.js";
import { CPU_QUOTA } from "../support/assumptions.js";
import { throttledPod } from "../support/busy-pods.js";
import { CGROUPS, SMOKE } from "../support/labels.js";
import { podTime } from "../support/pod-time.js";
import { CADVISOR, labelsOf, RESOURCE, untilScraped } from "../support/scrapes.js";
import { MiB, secondsOf } from "../support/units.js";
import { expectAnswer } from "./endpoints.js";

/** The id of a pod's first container without the runtime's scheme, as cgroups and cAdvisor have it. */
async function runtimeIdOf(pod: TestPod): Promise<string> {
  return bareId((await pod.containerStatus()).containerID);
}

describe("Metrics", () => {
  const node = useNode({ access: "pods", early: true });

  requiring(SMOKE).it("machine_* give the node's CPUs and memory", async () => {
    const facts = { machine_cpu_cores: node.host.cpus.length, machine_memory_bytes: await capacityOf(node, "memory") };
    const scrape = await untilScraped(node, CADVISOR, "answers", (answer) => {
      expectAnswer(answer, CADVISOR);
      return answer;
    });

    checkEach(Object.entries(facts), ([metric, value]) => expect(scrape.value(metric), metric).to.equal(value));
  });

  requiring(CGROUPS).it("/metrics/cadvisor names a container's real id and image", async () => {
    const pod = await node.run(pods.idle());
    const { image } = await pod.containerStatus();
    const id = await runtimeIdOf(pod);
    const { labels } = await untilScraped(node, CADVISOR, "has the container", (scrape) =>
      scrape.sample("container_memory_working_set_bytes", labelsOf(pod)),
    );

    // CRI-O and Docker give a container a name besides its id.
    expect(labels.name, "its name").to.be.oneOf([id, `k8s_main_${pod.name}_${pod.namespace}_${pod.uid}_0`]);
    expect(labels.image, "its image").to.be.oneOf([image, (await pod.object()).spec?.containers[0]?.image]);
    expect(labels.id?.replaceAll("_", "-"), "its cgroup").to.include(id).and.to.include(pod.uid);
  });

  requiring({ ...CGROUPS, ...CPU_QUOTA }).it("container_spec_* give a container's limits", async () => {
    const pod = await node.run(
      pods.idle({ requests: { cpu: "10m", memory: "16Mi" }, limits: { cpu: "250m", memory: "48Mi" } }),
    );

    await untilScraped(node, CADVISOR, "has the limits", (scrape) => {
      const spec = (field: string): number => scrape.value(`container_spec_${field}`, labelsOf(pod));
      expect(spec("cpu_quota") / spec("cpu_period"), "the CPU limit").to.equal(0.25);
      expect(spec("memory_limit_bytes"), "the memory limit").to.equal(48 * MiB);
    });
  });

  requiring({ ...CGROUPS, ...CPU_QUOTA }).it(
    "container_cpu_cfs_throttled_* rise for a container that wants more than its limit",
    async () => {
      const pod = await node.run(throttledPod());

      await untilScraped(node, CADVISOR, "shows throttling", (scrape) => {
        const cfs = (field: string): number => scrape.value(`container_cpu_cfs_${field}_total`, labelsOf(pod));
        expect(cfs("throttled_periods"), "throttled periods").to.be.within(5, cfs("periods"));
        expect(cfs("throttled_seconds"), "throttled seconds").to.be.above(0);
      });
    },
  );

  for (const [endpoint, versions] of [[CADVISOR], [RESOURCE, ">=1.18"]] as const) {
    requiring({ versions, labels: endpoint === RESOURCE ? SMOKE.labels : CGROUPS.labels }).it(
      `${endpoint} gives the memory that a container holds`,
      async () => {
        const pod = await node.run(pods.idle({ first: holdMemory(32 * MiB) }));

        await untilScraped(node, endpoint, "has the working set", (scrape) => {
          expect(scrape.value("container_memory_working_set_bytes", labelsOf(pod))).to.be.within(32 * MiB, 40 * MiB);
        });
      },
    );

    requiring({ versions }).it(
      `${endpoint} stamps a container's samples with the time of their measurement`,
      async () => {
        const pod = await node.run(busyPod());
        const began = (await podTime(pod)) + 1;

        const stamps = await untilScraped(node, endpoint, "has newer samples", (scrape) =>
          ["container_cpu_usage_seconds_total", "container_memory_working_set_bytes"].map((metric) => {
            const stamp = present(scrape.sample(metric, labelsOf(pod)).timestampMs, `the timestamp of ${metric}`);
            expect(stamp / 1000, `the timestamp of ${metric}`).to.be.at.least(began);
            return stamp / 1000;
          }),
        );
        expect(Math.max(...stamps), "the later timestamp").to.be.below((await podTime(pod)) + 1);
      },
    );
  }

  for (const [endpoint, versions] of [[CADVISOR], [RESOURCE, ">=1.22"]] as const) {
    requiring({ versions }).it(`${endpoint} gives the time at which a container started`, async () => {
      const pod = await node.run(pods.idle());
      const began = secondsOf((await pod.status()).startTime);
      const startedAt = secondsOf((await pod.containerStatus()).state?.running?.startedAt);
      const value = await untilScraped(node, endpoint, "has the container", (scrape) =>
        scrape.value("container_start_time_seconds", labelsOf(pod)),
      );

      // The status has whole seconds, and cAdvisor takes the time of the cgroup's files when it first looks.
      expect(value).to.be.within(began, (endpoint === CADVISOR ? await podTime(pod) : startedAt) + 1);
    });
  }

  // Prometheus drops a sample whose timestamp is an hour old.
  requiring({ versions: ">=1.22" }).it("/metrics/resource does not backdate container_start_time_seconds", async () => {
    const pod = await node.run(pods.idle());
    const began = (await podTime(pod)) + 1;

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

  requiring({ versions: ">=1.34", labels: [...CGROUPS.labels, "KubeletPSI"], ...CPU_QUOTA }).it(
    "container_pressure_* are left out unless they are measured",
    async () => {
      const pod = await node.run(throttledPod("cat /sys/fs/cgroup/cpu.pressure >/dev/null 2>&1; echo $?"));
      const readExitCode = await eventually("the container has read its own pressure", async () => {
        const exitCode = (await pod.logs()).trim();
        expect(exitCode, "the exit code of that").to.match(/^\d+$/);
        return exitCode;
      });
      const isMeasured = readExitCode === "0";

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
});
