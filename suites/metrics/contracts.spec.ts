import {
  claimLocalVolume,
  eventually,
  expect,
  pods,
  requiring,
  useNode,
  type MetricsEndpoint,
  type TestPod,
} from "nodeproof";
import { CPU_QUOTA } from "../support/assumptions.js";
import { CGROUPS, CONFORMANCE } from "../support/labels.js";
import { CADVISOR, labelsOf, PROBES, RESOURCE, untilScraped } from "../support/scrapes.js";
import { contractOf, expectAnswer, measuredPod, wholeScrape } from "./endpoints.js";

interface Promised {
  endpoint: MetricsEndpoint;
  group: string;
  versions?: string;
  labels?: string[];
}

const FROM_START_UP: Promised[] = [
  { endpoint: "/metrics", group: "node" },
  { endpoint: CADVISOR, group: "machine" },
  { endpoint: RESOURCE, group: "node", versions: ">=1.18" },
];
const WITH_A_POD: Promised[] = [
  { endpoint: "/metrics", group: "pods" },
  { endpoint: "/metrics", group: "logs" },
  { endpoint: CADVISOR, group: "pods" },
  { endpoint: RESOURCE, group: "pods", versions: ">=1.18" },
  { endpoint: RESOURCE, group: "pod and container swap", versions: ">=1.28", labels: [...CGROUPS.labels, "NodeSwap"] },
  { endpoint: RESOURCE, group: "node swap", versions: ">=1.28", labels: ["NodeSwap"] },
  { endpoint: PROBES, group: "pods" },
];

describe("Metrics", () => {
  const node = useNode();

  const untilKept = ({ endpoint, group }: Promised, pod?: TestPod): Promise<void> =>
    untilScraped(node, endpoint, "keeps its contract", (scrape) => {
      expectAnswer(scrape, endpoint, pod);
      contractOf(endpoint).check(scrape, node, [group]);
    });

  for (const promised of FROM_START_UP) {
    const { endpoint, group, versions } = promised;
    requiring({ versions, labels: ["Disruptive"] }).it(
      `${endpoint} has the "${group}" families from start-up`,
      async () => {
        await node.kubelet.restart();
        await untilKept(promised);
      },
    );
  }

  for (const promised of WITH_A_POD) {
    const { endpoint, group, versions, labels = [] } = promised;
    requiring({ versions, labels: ["Disruptive", ...labels] }).it(
      `${endpoint} has the "${group}" families before and after a restart`,
      async () => {
        const pod = await node.run(measuredPod());
        await eventually("the Summary has the pod", async () => {
          expect(await pod.containerStats()).to.have.nested.property("logs.usedBytes");
        });
        await untilKept(promised, pod);
        await node.kubelet.restart();
        await untilKept(promised, pod);
      },
    );
  }

  requiring({ labels: ["Disruptive"] }).it(
    '/metrics has the "claims" families before and after a restart',
    async () => {
      const claimName = await claimLocalVolume(node);
      const pod = await node.run(pods.idle({ volumes: { data: { persistentVolumeClaim: { claimName } } } }));
      await eventually("the Summary has the claim", async () => {
        expect(await pod.stats()).to.have.nested.property("volume[0].pvcRef.name", claimName);
      });

      await untilKept({ endpoint: "/metrics", group: "claims" });
      await node.kubelet.restart();
      await untilKept({ endpoint: "/metrics", group: "claims" });
    },
  );

  requiring({ access: "pods", early: true, labels: [...CGROUPS.labels, ...CONFORMANCE.labels], ...CPU_QUOTA }).it(
    "/metrics/cadvisor lists the same families in every scrape",
    async () => {
      const pod = await node.run(measuredPod());
      await untilScraped(node, CADVISOR, "has the pod", (scrape) =>
        scrape.sample("container_last_seen", labelsOf(pod)),
      );
      await untilKept({ endpoint: CADVISOR, group: "pods" });

      for (let round = 0; round < 5; round++)
        contractOf(CADVISOR).check(await wholeScrape(node, CADVISOR), node, ["pods"]);
    },
  );
});
