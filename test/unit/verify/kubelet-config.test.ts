import { expect } from "chai";
import { check, KUBELET, refusals } from "./support.js";

const findingsOf = (text: string, version?: string): string[] => check(KUBELET + text, { version }).diagnostics;

describe("the offline checks of a kubelet config", () => {
  it("finds nothing in a sound one, and plans one case a setting", () => {
    const { diagnostics, cases, boots } = check(
      `${KUBELET}cpuManagerPolicy: static\nsystemReserved: {cpu: "0.2", memory: 0.25Gi}\nsyncFrequency: 150s\nfailSwapOn: no`,
    );
    expect(diagnostics).to.deep.equal([]);
    expect(boots).to.equal(true);
    const names = ["cpuManagerPolicy", "systemReserved.cpu", "systemReserved.memory", "syncFrequency", "failSwapOn"];
    expect(cases.planned().map(({ title }) => title)).to.deep.equal(names.map((name) => `worker ${name}`));
  });

  for (const { config, says } of refusals) {
    it(`stops before any boot at ${config}`, () => {
      const { failed, boots } = check(`kubeletconfig:\n  ${config}`);
      expect(failed.map(({ problem }) => problem?.message).join()).to.include(says);
      expect(boots).to.equal(false);
    });
  }

  it("names the fields that reserve CPU for the static policy", () => {
    expect(findingsOf("maxPods: 9\ncpuManagerPolicy: static").join()).to.match(
      /^fatal 4: .*reservedSystemCPUs.*kubeReserved\.cpu.*systemReserved\.cpu/,
    );
  });

  const unknownFields = {
    "podsPidLimit: 9": "Did you mean podPidsLimit?",
    "MaxPods: 9": "Did you mean maxPods?",
    "max-pods: 9": "Did you mean maxPods?",
    "reserved-cpus: '0'": "Did you mean reservedSystemCPUs?",
    "authentication: {anonymous: {enable: false}}": "Did you mean enabled?",
    "swapBehavior: LimitedSwap": "its place is memorySwap.swapBehavior",
    "logging.format: json": "its place is logging.format",
    "nodeLabels: a=b": "only a flag: set node-labels",
    "reservedMemory: [{numaNod: 0}]": "Did you mean numaNode?",
    "__proto__: 1": "no field __proto__",
  };
  for (const [text, advice] of Object.entries(unknownFields)) {
    it(`gives the line and advice for ${text}`, () => {
      const [finding, ...rest] = findingsOf(`maxOpenFiles: 9\n${text}`);
      expect(finding)
        .to.match(/^error 4: kubelet 1.34 has no field/)
        .and.include(advice);
      expect(rest).to.deep.equal([]);
    });
  }

  it("boots past an unknown field only when there is something else to prove", () => {
    expect(check(`${KUBELET}maxPod: 9`).boots).to.equal(false);
    expect(check(`${KUBELET}maxPod: 9\npodsPerCore: 9`).boots).to.equal(true);
  });

  it("warns that one threshold drops the others, unless they are merged", () => {
    const text = "evictionHard: {nodefs.available: 5%}";
    expect(findingsOf(text).join()).to.match(/^warning 3: .*dropped: memory.available<100Mi, nodefs.inodesFree/);
    expect(check(KUBELET + text).failed).to.deep.equal([]);
    expect(findingsOf(`${text}\nmergeDefaultEvictionSettings: true`)).to.deep.equal([]);
    expect(findingsOf(text, "1.31.4").join()).to.not.include("mergeDefault");
  });

  it("warns of megabytes written as m", () => {
    expect(findingsOf("kubeReserved: {cpu: 500m, memory: 500m}").join()).to.match(/^warning 3: kubeReserved.memory/);
  });

  it("checks the header", () => {
    expect(check("kind: KubeletConfiguration\napiVersion: kubelet.config.k8s.io/v1").diagnostics[0]).to.match(
      /^fatal 2/,
    );
    expect(check(KUBELET.replace("Configuration", "Config")).diagnostics[0]).to.match(/^fatal 1/);
    expect(check("maxPods: 9").diagnostics.join()).to.match(/^warning 1: there is no kind/);
  });

  describe("across versions", () => {
    it("knows when a field or a gate came and went", () => {
      expect(findingsOf("singleProcessOOMKill: true", "1.31.4").join()).to.match(/^error 3: .*first seen in 1.32/);
      expect(findingsOf("featureGates: {CPUManager: true}", "1.32.3")).to.deep.equal([]);
      expect(findingsOf("featureGates: {CPUManager: true}", "1.33.4").join()).to.match(/^fatal 3/);
    });

    it("asks for a gate only where it is off by default", () => {
      expect(findingsOf("imageMaximumGCAge: 12h", "1.29.4").join()).to.include("ImageMaximumGCAge: true");
      expect(findingsOf("imageMaximumGCAge: 12h\nfeatureGates: {AllAlpha: true}", "1.29.4")).to.deep.equal([]);
      expect(findingsOf("imageMaximumGCAge: 12h", "1.30.3")).to.deep.equal([]);
    });

    it("only warns of a newer version's field that is empty", () => {
      expect(findingsOf("crashLoopBackOff: {}", "1.31.4").join()).to.match(/^warning 3/);
    });

    const doubts = {
      "a field that came in between": ["1.27.16", "maxParallelImagePulls: 3"],
      "a gate that no inspected minor has": ["1.27.16", "featureGates: {OnlyInOneMinor: true}"],
      "a field newer than the facts": ["1.35.0", "entirelyNewKnob: 3"],
      "a gate that may be on by now": ["1.35.0", "crashLoopBackOff: {maxContainerRestartPeriod: 5s}"],
      "a gate that a late patch may have": ["1.25.16", "featureGates: {UnauthenticatedHTTP2DOSMitigation: true}"],
    };
    for (const [name, [version, text]] of Object.entries(doubts)) {
      it(`raises no alarm over ${name}`, () => {
        const { failed, diagnostics } = check(KUBELET + text, { version });
        expect(failed).to.deep.equal([]);
        expect(diagnostics.join()).to.match(/may lack|was inspected/);
      });
    }

    it("is still sure of a typo, and of a removed gate, on a minor that was not inspected", () => {
      expect(findingsOf("maxPod: 9", "1.35.0").join()).to.include("error 3");
      expect(findingsOf("featureGates: {CPUManager: true}", "1.35.0").join()).to.include("fatal 3");
    });
  });
});
