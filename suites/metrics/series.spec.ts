import { claimLocalVolume, consistently, eventually, expect, pods, requiring, useNode } from "nodeproof";
import type { MetricsEndpoint, Sample, Scrape } from "nodeproof";
import { uniqueName } from "../support/node.js";
import { witness } from "../support/witness.js";
import { restartContainer, withName } from "../support/workloads.js";
import {
  CADVISOR,
  endpointsOf,
  labelsOf,
  measuredPod,
  PROBES,
  RESOURCE,
  untilScraped,
  wholeScrape,
} from "./endpoints.js";

function keyOf({ name, labels }: Sample): string {
  return `${name}${JSON.stringify(labels)}`;
}

function samplesOf(scrapes: Scrape[], types?: string[]): Sample[] {
  const families = scrapes.flatMap((scrape) => [...scrape.families.values()]);
  return families.filter(({ type }) => types?.includes(type) ?? true).flatMap(({ samples }) => samples);
}

describe("Metrics", () => {
  const node = useNode();

  const scrapeAll = (endpoints = endpointsOf(node)): Promise<Scrape[]> =>
    Promise.all(endpoints.map((endpoint) => wholeScrape(node, endpoint)));

  function expectNoDuplicates(endpoints?: MetricsEndpoint[]): Promise<void> {
    const check = async (): Promise<unknown> =>
      expect((await scrapeAll(endpoints)).flatMap(({ duplicates }) => duplicates).join(), "the duplicates").to.equal(
        "",
      );
    return consistently("no series is listed twice", check, { seconds: node.periods.housekeeping });
  }

  it("lists no series twice after a container's restart", async () => {
    await restartContainer(await node.run(measuredPod({ spec: { restartPolicy: "Always" } })));

    await expectNoDuplicates();
  });

  describe("while a pod's namesake is still stopping,", () => {
    async function expectNoDuplicatesOn(endpoints: MetricsEndpoint[]): Promise<void> {
      const name = uniqueName("namesake");
      const { manifest, untilListening, untilSignalled, stop } = await witness(node, 60);
      const first = await node.run(withName(manifest, name));
      await untilListening();
      // A forced deletion alone would end the pod within two seconds, mostly before its successor runs.
      await first.delete();
      await untilSignalled();
      await first.delete(0);
      try {
        const second = await node.run(withName(measuredPod(), name));
        await eventually("its successor is measured", async () => {
          expect(await second.containerStats()).to.have.nested.property("memory.workingSetBytes");
        });
        await expectNoDuplicates(endpoints);
      } finally {
        await stop();
      }
    }

    it("no series that has a pod's UID is listed twice", () => expectNoDuplicatesOn(["/metrics", CADVISOR, PROBES]));

    requiring({ versions: ">=1.18" }).it("/metrics/resource lists no series twice", () =>
      expectNoDuplicatesOn([RESOURCE]),
    );
  });

  requiring({ estimate: 14 }).it("lists no series twice when two pods share a claim", async () => {
    const volumes = { data: { persistentVolumeClaim: { claimName: await claimLocalVolume(node) } } };
    const sharers = await Promise.all([node.run(pods.idle({ volumes })), node.run(pods.idle({ volumes }))]);
    await eventually("both pods' volumes are measured", async () => {
      for (const pod of sharers) expect(await pod.stats()).to.have.property("volume");
    });

    await expectNoDuplicates();
  });

  requiring({ estimate: 16 }).it("has no counter that falls while pods come and go", async () => {
    const [stayer, leaver] = await Promise.all([node.run(measuredPod()), node.run(pods.idle())]);
    // A cgroup reads as zero while it is removed, and its parent then loses the child's share of all but CPU time.
    const lasts = ({ name, labels }: Sample): boolean =>
      "id" in labels
        ? (labels.pod === stayer.name && labels.name !== "") || (labels.id === "/" && name.includes("cpu_usage"))
        : labels.pod !== leaver.name;
    const highest = new Map<string, number>();
    const expectNoFall = async (): Promise<void> => {
      const counters = samplesOf(await scrapeAll(), ["counter", "histogram"]);
      // Go's own histograms may have no sum, which they give as NaN.
      for (const sample of counters.filter(lasts).filter(({ value }) => !Number.isNaN(value))) {
        expect(sample.value, keyOf(sample)).to.be.at.least(highest.get(keyOf(sample)) ?? 0);
        highest.set(keyOf(sample), sample.value);
      }
    };
    await expectNoFall();
    await leaver.delete();

    await consistently("no counter falls", expectNoFall, { seconds: 2 * node.periods.housekeeping });
  });

  for (const [endpoint, metric, versions] of [
    [CADVISOR, "container_memory_working_set_bytes", undefined],
    [RESOURCE, "container_memory_working_set_bytes", ">=1.18"],
    [PROBES, "prober_probe_total", undefined],
  ] as const) {
    requiring({ versions }).it(`${endpoint} drops the series of a deleted pod`, async () => {
      const pod = await node.run(withName(measuredPod(), uniqueName("leaver")));
      const isListed = (scrape: Scrape): unknown =>
        expect(scrape.samples(metric, labelsOf(pod))).to.not.have.lengthOf(0);
      await untilScraped(node, endpoint, "has the pod", isListed);
      await pod.delete();

      await eventually("no series names the pod", async () => {
        const left = samplesOf([await wholeScrape(node, endpoint)]).filter(({ labels }) => labels.pod === pod.name);
        expect([...new Set(left.map(({ name }) => name))].join(), "the families that do").to.equal("");
      });
    });
  }
});
