import {
  check,
  claimLocalVolume,
  consistently,
  eventually,
  expect,
  pods,
  requiring,
  restartContainer,
  uniqueName,
  useNode,
  witness,
  type MetricsEndpoint,
  type Sample,
  type Scrape,
  type TestPod,
} from "nodeproof";
import { withName } from "../support/manifests.js";
import { CADVISOR, PROBES, RESOURCE } from "../support/scrapes.js";
import { endpointsOf, expectAnswer, measuredPod, wholeScrape } from "./endpoints.js";

/** For the witness, which has no port to probe. */
const PROBED = { readinessProbe: { exec: { command: ["true"] }, periodSeconds: 2, timeoutSeconds: 10 } };

function keyOf({ name, labels }: Sample): string {
  return `${name}${JSON.stringify(labels)}`;
}

function samplesOf(scrapes: Scrape[], types?: string[]): Sample[] {
  const families = scrapes.flatMap((scrape) => [...scrape.families.values()]);
  return families.filter(({ type }) => types?.includes(type) ?? true).flatMap(({ samples }) => samples);
}

describe("Metrics", () => {
  const node = useNode();

  /** Fails on an endpoint that does not list the pod, since an empty answer has no wrong series either. */
  function scrapeAll(pod: TestPod, endpoints = endpointsOf(node)): Promise<Scrape[]> {
    return eventually(`the endpoints list ${pod.name}`, () =>
      Promise.all(
        endpoints.map(async (endpoint) => {
          const scrape = await wholeScrape(node, endpoint);
          expectAnswer(scrape, endpoint, pod);
          return scrape;
        }),
      ),
    );
  }

  function expectNoDuplicates(pod: TestPod, endpoints?: MetricsEndpoint[], role = "the pod"): Promise<void> {
    const hasNone = async (): Promise<void> => {
      const duplicates = (await scrapeAll(pod, endpoints)).flatMap((scrape) => scrape.duplicates);
      const others = duplicates.filter((series) => !series.includes(`"${pod.name}"`));
      expect(others.join(), "the duplicates").to.equal("");
      check(`whether a series of ${role} is listed twice`, duplicates.length > 0, (it) =>
        it.to.equal(false, `${duplicates.join()} are listed twice`),
      );
    };
    return consistently("no series is listed twice", hasNone, { seconds: node.periods.housekeeping });
  }

  it("lists no series twice after a container's restart", async () => {
    const pod = await node.run(measuredPod({ spec: { restartPolicy: "Always" } }));
    await restartContainer(pod);

    await expectNoDuplicates(pod);
  });

  describe("while a pod's namesake is still stopping,", () => {
    useNode();

    async function expectNoDuplicatesOn(endpoints: MetricsEndpoint[]): Promise<void> {
      const name = uniqueName("namesake");
      const { manifest, untilListening, untilSignalled, stop } = await witness(node, 120, { container: PROBED });
      const first = await node.run(withName(manifest, name));
      await untilListening();
      await expectNoDuplicates(first, endpoints);
      // A forced deletion alone would end the pod within two seconds, mostly before its successor runs.
      await first.delete();
      await untilSignalled();
      await first.delete(0);
      try {
        const second = await node.run(withName(measuredPod(), name));
        await eventually("its successor is measured", async () => {
          expect(await second.containerStats()).to.have.nested.property("memory.workingSetBytes");
        });
        await expectNoDuplicates(second, endpoints, "the two namesakes");
      } finally {
        await stop();
      }
    }

    it("no series that has a pod's UID is listed twice", () => expectNoDuplicatesOn(["/metrics", CADVISOR, PROBES]));

    requiring({ versions: ">=1.18" }).it("/metrics/resource lists no series twice", () =>
      expectNoDuplicatesOn([RESOURCE]),
    );
  });

  it("lists no series twice when two pods share a claim", async () => {
    const volumes = { data: { persistentVolumeClaim: { claimName: await claimLocalVolume(node) } } };
    const sharers = await Promise.all([node.run(measuredPod({ volumes })), node.run(pods.idle({ volumes }))]);
    await eventually("both pods' volumes are measured", async () => {
      for (const pod of sharers) expect(await pod.stats()).to.have.property("volume");
    });

    await expectNoDuplicates(sharers[0]);
  });

  it("has no counter that falls while pods come and go", async () => {
    const [stayer, leaver] = await Promise.all([node.run(measuredPod()), node.run(pods.idle())]);
    // A cgroup reads as zero while it is removed, and its parent then loses the child's share of all but CPU time.
    const lasts = ({ name, labels }: Sample): boolean =>
      "id" in labels
        ? (labels.pod === stayer.name && labels.name !== "") || (labels.id === "/" && name.includes("cpu_usage"))
        : labels.pod !== leaver.name;
    const highest = new Map<string, number>();
    const expectNoFall = async (): Promise<void> => {
      const counters = samplesOf(await scrapeAll(stayer), ["counter", "histogram"]);
      // Go's own histograms may have no sum, which they give as NaN.
      for (const sample of counters.filter(lasts).filter(({ value }) => !Number.isNaN(value))) {
        expect(sample.value, keyOf(sample)).to.be.at.least(highest.get(keyOf(sample)) ?? 0);
        highest.set(keyOf(sample), sample.value);
      }
    };
    await expectNoFall();
    expect([...highest.keys()].join(), "the counters").to.include("container_cpu_usage_seconds_total");
    await leaver.delete();

    await consistently("no counter falls", expectNoFall, {
      until: () => leaver.untilGone(),
      seconds: node.periods.housekeeping,
    });
  });

  for (const [endpoint, versions] of [[CADVISOR], [RESOURCE, ">=1.18"], [PROBES]] as const) {
    requiring({ versions, access: "pods", early: endpoint !== PROBES }).it(
      `${endpoint} drops the series of a deleted pod`,
      async () => {
        const leaver = withName(measuredPod(), uniqueName("leaver"));
        const [pod, stayer] = await Promise.all([node.run(leaver), node.run(measuredPod())]);
        const seriesOfPod = (scrapes: Scrape[]): Sample[] =>
          samplesOf(scrapes).filter(({ labels }) => labels.pod === pod.name);
        expect(seriesOfPod(await scrapeAll(pod, [endpoint])).length, "the series that name the pod").to.be.above(0);
        await pod.delete();

        await eventually("no series names the pod", async () => {
          const left = seriesOfPod(await scrapeAll(stayer, [endpoint]));
          expect([...new Set(left.map(({ name }) => name))].join(), "the families that do").to.equal("");
        });
      },
    );
  }
});
