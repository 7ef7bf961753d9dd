import { expect } from "chai";
import { parse } from "yaml";
import { mergePatch, type PlainObject } from "../../lib/base/objects.js";
import { pace } from "../../lib/base/pace.js";
import { withEngine } from "../../lib/providers/kind/engine/engine.js";
import { resolveNodeImage, type NodeImage } from "../../lib/providers/kind/image/node-image.js";
import type { ImageContext } from "../../lib/providers/kind/image/store.js";
import { withThrowAwayNode } from "../../lib/providers/kind/image/throw-away.js";
import { distinct, lineOf } from "../../lib/config/diagnostic.js";
import { blame } from "../../lib/commands/verify/judge/blame.js";
import { judgeFile } from "../../lib/commands/verify/judge/judge.js";
import { kubeletCase, kubeletJudge } from "../../lib/commands/verify/judge/kubelet.js";
import { nodesAsBooted } from "../../lib/commands/verify/judge/node-files.js";
import { check, CLUSTER, fields, flags, KUBELET, node, patches } from "../unit/verify/support.js";

const { signal } = new AbortController();

function withImage(version: string, use: (context: ImageContext, image: NodeImage) => Promise<void>): Promise<void> {
  return withEngine(signal, async (engine) => {
    const context = { engine, signal, say: () => undefined };
    await use(context, await resolveNodeImage(context, { version, source: "packages" }));
  });
}

/** Each config, with the field that the refusal is to name, or with nothing where a real node runs it. */
const OF_EVERY_KUBELET: [config: string, field?: string][] = [
  ["iptablesDropBit: 40", "iptablesDropBit"],
  ["reservedSystemCPUs: '8000'", "reservedSystemCPUs"],
  ["tlsMinVersion: TLS12", "tlsMinVersion"],
  ["allowedUnsafeSysctls: [vm.swappiness]", "allowedUnsafeSysctls"],
  ["{evictionSoft: {memory.available: 1Gi}}", "evictionSoft"],
  [
    "{protectKernelDefaults: true, serverTLSBootstrap: true, rotateCertificates: true, cgroupDriver: systemd, resolvConf: /none, kubeletCgroups: /a, enforceNodeAllocatable: [pods, kube-reserved], kubeReservedCgroup: /b, authentication: {x509: {clientCAFile: /none}}, address: 192.0.2.9}",
  ],
  ["featureGates: {AllAlpha: true, AllBeta: true}"],
];
const OF_NEW_KUBELETS: typeof OF_EVERY_KUBELET = [
  ["containerLogMaxWorkers: 0", "containerLogMaxWorkers"],
  ["containerLogMonitorInterval: 1s", "containerLogMonitorInterval"],
  ["podLogsDir: /a/../b", "podLogsDir"],
  [
    "{cpuManagerPolicy: static, reservedSystemCPUs: '0', cpuManagerPolicyOptions: {whole-cores: 'true'}}",
    "cpuManagerPolicyOptions",
  ],
  ["{shutdownGracePeriod: 5ms, logging: {format: json}}", "shutdownGracePeriod"],
  ["memoryThrottlingFactor: 1.5", "memoryThrottlingFactor"],
  ["tracing: {samplingRatePerMillion: -5}", "tracing"],
  ["registerWithTaints: [{key: a, effect: NoSchedule, timeAdded: '2020-01-01T00:00:00Z'}]", "registerWithTaints"],
  ["enforceNodeAllocatable: [pods, pods]", "enforceNodeAllocatable"],
  [
    "{kubeReservedCgroup: /b, enforceNodeAllocatable: [kube-reserved, kube-reserved-compressible]}",
    "enforceNodeAllocatable",
  ],
  ["{logging: {format: json}, shutdownGracePeriod: 30s, cpuManagerPolicy: static, reservedSystemCPUs: '0'}"],
];

const cluster = (text: string): string => patches("", `kind: ClusterConfiguration\n${text}`);
const joining = (text: string): string => `nodes:\n${node("control-plane")}${node("worker", text)}`;
const KIND_CONFIGS: [name: string, text: string, finding?: RegExp][] = [
  [
    "a subnet",
    "networking: {serviceSubnet: 10.96.0.0/40}",
    /^3 kind refuses networking.serviceSubnet: invalid service subnet/,
  ],
  ["a gate of kubeadm", cluster("featureGates: {Unheard: true}"), /^6 kubeadm refuses featureGates.Unheard: /],
  ["a joining node", joining("kind: JoinConfiguration\ncaCertPath: ca.pem"), /^9 kubeadm refuses caCertPath: /],
  [
    "a flag of the API server",
    cluster("apiServer: {extraArgs: {unheard-of: a}}"),
    /^6 kube-apiserver refuses --unheard-of: unknown flag/,
  ],
  [
    "an admission plugin",
    cluster("apiServer: {extraArgs: {enable-admission-plugins: Unheard}}"),
    /^6 kube-apiserver refuses --enable-admission-plugins: /,
  ],
  ["a worker's flag", joining(flags("Join", "node-labels: 'a=b, c=d'")), /^10 the kubelet refuses --node-labels: /],
  [
    "files that only a real node has",
    `runtimeConfig: {api/alpha: "true"}\n${cluster(
      "apiServer: {extraArgs: {audit-policy-file: /etc/audit.yaml, audit-log-path: '-'}}\ncontrollerManager: {extraArgs: {bind-address: 0.0.0.0}}\nscheduler: {extraArgs: {config: /etc/scheduler.yaml}}",
    )}nodes:\n${node("control-plane", fields("maxPods: 61"))}${node("control-plane")}${node("worker", flags("Join", "tls-cert-file: /etc/a.crt, tls-private-key-file: /etc/a.key, cloud-provider: external"))}`,
  ],
];

/** Older releases really refuse this. */
const OF_NEW_RELEASES: typeof KIND_CONFIGS = [
  [
    "two address families and a credential provider",
    `networking: {ipFamily: dual}\n${joining(flags("Join", "image-credential-provider-config: /etc/a.yaml, image-credential-provider-bin-dir: /opt/a, cloud-provider: external"))}`,
  ],
];

for (const version of ["1.34.3", "1.21.2", "1.18.2"]) {
  describe(`what the programs of ${version} say of a file before a boot`, function () {
    before(() => void (pace.settings = { timeoutScale: 4 }));
    after(() => void (pace.settings = { timeoutScale: 1 }));
    this.timeout(900_000);

    it("is a refusal of a kubelet config only where a real node would refuse it", () =>
      withImage(version, (context, image) =>
        withThrowAwayNode(context, image.bootable, async (shell) => {
          const ask = await kubeletJudge(shell, undefined, 15);
          const first = nodesAsBooted({}, image.version)[0]!;
          const rows = [...OF_EVERY_KUBELET, ...(image.version.is(">=1.34") ? OF_NEW_KUBELETS : [])];
          const wrong: string[] = [];
          for (const [text, field] of rows) {
            const own = parse(text) as PlainObject;
            const config = mergePatch(first.documents.get("KubeletConfiguration")!, own);
            const words = await ask(kubeletCase(first, config, image.version));
            const { settings } = check(JSON.stringify({ ...parse(KUBELET), maxPods: 61, ...own })).plan.nodes[0]!;
            const named = words && (blame(settings, words)?.path[0] ?? "nothing");
            if (named !== field) wrong.push(`${text}: ${named}: ${words}`);
          }
          expect(wrong).to.deep.equal([]);
        }),
      ));

    for (const [name, text, finding] of [...KIND_CONFIGS, ...(version === "1.34.3" ? OF_NEW_RELEASES : [])]) {
      it(`is ${finding ? "a refusal" : "no refusal"} of ${name}`, () =>
        withImage(version, async (context, image) => {
          const { plan } = check(CLUSTER + text, { version });
          const facts = await context.engine.facts(signal);
          const config = parse(CLUSTER + text) as PlainObject;
          const found = await judgeFile(context, { plan, config, image, facts });
          const said = distinct(found).map((one) => `${lineOf(one)} ${one.message}`);
          expect(said, said.join()).to.have.lengthOf(finding ? 1 : 0);
          if (finding) expect(said[0]).to.match(finding);
        }));
    }
  });
}
