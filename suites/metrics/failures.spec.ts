import {
  DISK_BYTES,
  eventually,
  expect,
  expectIncrease,
  occurrences,
  POD_MEMORY,
  pods,
  requiring,
  useNode,
  type Increase,
  type Labels,
  type Pod,
  type Scrape,
} from "nodeproof";
import { consume, consumer, runMeasured, untilEvicted } from "../support/consumers.js";
import { untilRelieved } from "../support/eviction-passes.js";
import { STATIC_POLICY } from "../support/static-policies.js";
import { CONTAINER_LIMIT, EMPTY_DIR_LIMIT, POD_LIMIT } from "../support/storage-limits.js";
import { expectAnswer } from "./endpoints.js";

const REJECTIONS: Record<string, Pod> = {
  OutOfmemory: pods.idle({ requests: { memory: "1Pi" } }),
  SysctlForbidden: pods.idle({ spec: { securityContext: { sysctls: [{ name: "kernel.msgmax", value: "4096" }] } } }),
};

describe("Metrics", () => {
  const node = useNode();

  async function scrape(): Promise<Scrape> {
    const answer = await node.metrics();
    expectAnswer(answer, "/metrics");
    return answer;
  }

  /** The family as a whole is checked too, so that a second count under another label shows. */
  function expectOneMore(
    metric: string,
    labels: Labels,
    failure: () => Promise<unknown>,
    holdSeconds?: number,
  ): Promise<unknown> {
    const family: Increase = { scrape, metric, by: 1 };
    return expectIncrease({ ...family, holdSeconds }, () =>
      expectIncrease({ ...family, labels, holdSeconds: 0 }, failure),
    );
  }

  for (const pressure of [POD_MEMORY, DISK_BYTES]) {
    requiring(pressure.requirements).it(`kubelet_evictions counts one eviction for ${pressure.signal}`, async () => {
      await pressure.arm(node);
      const [hog] = await runMeasured(node, consumer());

      await expectOneMore("kubelet_evictions", { eviction_signal: pressure.signal }, async () => {
        await consume(hog, pressure);
        await untilEvicted(hog);
        await untilRelieved(node, pressure);
      });
    });
  }

  for (const { signal, options, exceed, message } of [EMPTY_DIR_LIMIT, CONTAINER_LIMIT, POD_LIMIT]) {
    requiring({ labels: ["LocalStorageCapacityIsolation"] }).it(
      `kubelet_evictions counts one eviction for ${signal}`,
      async () => {
        const pod = await node.run(consumer(options));
        const evict = async (): Promise<void> => {
          await pod.exec(["sh", "-c", exceed]);
          expect((await untilEvicted(pod)).message).to.match(message);
        };

        // A second count would come with the next pass, which no condition shows.
        await expectOneMore("kubelet_evictions", { eviction_signal: signal }, evict, node.periods.eviction + 1);
      },
    );
  }

  requiring({ ...STATIC_POLICY, versions: ">=1.26" }).it(
    "counts one pinning error for a pod that gets no CPU",
    async () => {
      await expectOneMore("kubelet_cpu_manager_pinning_errors_total", {}, async () => {
        const pod = await node.submit(pods.guaranteed({ cpu: node.host.cpus.length }));
        expect((await pod.untilPhase("Failed")).status?.reason).to.equal("UnexpectedAdmissionError");
      });
    },
  );

  for (const [reason, manifest] of Object.entries(REJECTIONS)) {
    requiring({ versions: ">=1.32" }).it(`counts one admission rejection for ${reason}`, async () => {
      await expectOneMore("kubelet_admission_rejections_total", { reason }, async () => {
        const { status } = await (await node.submit(manifest)).untilPhase("Failed");
        expect(status?.reason).to.equal(reason);
      });
    });
  }

  describe("for a failed pull", () => {
    useNode({ needs: { registry: true } });

    /** The kubelet tries again after a back-off, so the number of failures is taken from its events. */
    async function expectOneForEachFailure(metric: string, labels: Labels): Promise<void> {
      const image = (await node.startRegistry()).reference("missing:1");
      const before = (await node.metrics()).total(metric, labels);
      const pod = await node.submit(pods.idle({ container: { image, imagePullPolicy: "Always" } }));

      const countsEach = async (): Promise<void> => {
        const events = (await pod.events()).filter(({ message }) => message?.startsWith("Failed to pull image"));
        const failures = occurrences(events);
        expect(failures, "the failures").to.be.above(0);
        expect((await node.metrics()).total(metric, labels) - before, "the rise").to.equal(failures);
      };
      await eventually(`${metric} has risen once for each failure`, countsEach);
    }

    it("counts one error of the runtime's pull_image operation", () =>
      expectOneForEachFailure("kubelet_runtime_operations_errors_total", { operation_type: "pull_image" }));

    requiring({ versions: ">=1.22" }).it("counts one container start that failed with ErrImagePull", () =>
      expectOneForEachFailure("kubelet_started_containers_errors_total", {
        code: "ErrImagePull",
        container_type: "container",
      }),
    );
  });
});
