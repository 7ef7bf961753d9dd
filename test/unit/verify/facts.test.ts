import { expect } from "chai";
import { KubernetesVersion } from "../../../lib/model/version.js";
import { knownReleases, mergeReleases, tableOf, valueIn, withSource } from "../../../lib/config/facts/tables.js";
import { factsOf, gateDependencies, knownAround, isFromSource, kubeadmReads } from "../../../lib/config/facts/facts.js";
import { check, KUBELET } from "./support.js";

const v = (text: string) => KubernetesVersion.of(text);
const about = (table: string, name: string, version: string, api?: string) =>
  factsOf(table, v(version), api && `kubeadm.k8s.io/${api}`).about(name);
const findingsOf = (text: string, version: string) => check(KUBELET + text, { version }).diagnostics.join("\n");

describe("facts that were read from source", () => {
  const entries = [
    { release: "1.35.0", changes: { gates: { "ga on locked": ["Old"], "alpha off": ["New"], removed: ["Gone"] } } },
    { release: "1.36.0", changes: { gates: { "beta on": ["New"] } } },
  ];
  const valuesOn = (minor: number, inspected: string[], rows: Record<string, [number, number, string]>) => {
    const table = new Map(Object.entries(rows).map(([key, [first, last, value]]) => [key, [{ first, last, value }]]));
    const filled = withSource("gates", table, mergeReleases(inspected, entries));
    return Object.fromEntries(
      [...filled].map(([key, history]) => [key, valueIn(history, minor)]).filter(([, value]) => value),
    );
  };

  it("build on the minor before them", () => {
    const values = valuesOn(36, ["1.34.3"], { Old: [34, 34, "beta on"], Gone: [34, 34, "ga on"], Same: [34, 34, "x"] });
    expect(values).to.deep.equal({ Old: "ga on locked", New: "beta on", Same: "x" });
  });

  it("give way to binaries of their minor, and later ones build on those", () => {
    const rows: Parameters<typeof valuesOn>[2] = { Gone: [34, 35, "ga on"], Unread: [35, 35, "alpha off"] };
    expect(valuesOn(35, ["1.34.3", "1.35.2"], rows)).to.deep.equal({ Gone: "ga on", Unread: "alpha off" });
    expect(valuesOn(36, ["1.34.3", "1.35.2"], rows)).to.deep.equal({
      Gone: "ga on",
      Unread: "alpha off",
      New: "beta on",
    });
  });

  it("each change something, in a table that exists", () => {
    for (const { version, source } of knownReleases()) {
      for (const [table, changes] of Object.entries(source?.changes ?? {})) {
        for (const [value, names] of Object.entries(changes)) {
          if (table === "gates") expect(value).to.match(/^(removed|(alpha|beta|ga|deprecated) (on|off)( locked)?)$/);
          for (const name of names) {
            const before = valueIn(tableOf(table).get(name), version.minor - 1) ?? "removed";
            expect(before, `${name} in ${version.series}`).not.to.equal(value);
          }
        }
      }
    }
  });

  it("are of their minor, but not taken for complete", () => {
    const traits = (version: string) => {
      const { isInspected, isOfThisMinor } = factsOf("flags", v(version));
      return [isInspected, isOfThisMinor, isFromSource(v(version))];
    };
    expect(traits("1.34.0")).to.deep.equal([true, true, false]);
    expect(traits("1.36.4")).to.deep.equal([false, true, true]);
    expect(traits("1.99.0")).to.deep.equal([false, false, false]);
  });

  it("stand in for every later minor", () => {
    expect(knownAround(v("1.99.0"))).to.deep.equal([knownReleases().at(-1)!.version]);
    expect(about("flags", "housekeeping-interval", "1.99.0")).to.deep.equal(["duration"]);
    expect(about("flags", "global-housekeeping-interval", "1.36.0")).to.deep.equal(["duration"]);
    expect(about("flags", "global-housekeeping-interval", "1.99.0")).to.deep.equal([undefined]);
  });

  for (const version of ["1.35.0", "1.36.4", "1.37.0", "1.38.0", "1.99.0"]) {
    it(`only warn of a name that they lack on ${version}`, () => {
      const diagnostics = findingsOf("entirelyNewKnob: 3\nfeatureGates: {EntirelyNewGate: true}", version);
      expect(diagnostics.match(/^warning/gm)).to.have.length(2);
      expect(diagnostics).not.to.match(/^(error|fatal)/m);
    });
  }

  const firstRefusals = [
    ["featureGates: {InPlacePodVerticalScaling: false}", "1.34.3", "1.35.0"],
    ["featureGates: {MemoryManager: true}", "1.35.8", "1.36.0"],
    ["featureGates: {DisableCPUQuotaWithExclusiveCPUs: false}", "1.36.4", "1.37.0"],
    ["featureGates: {SidecarContainers: true}", "1.36.4", "1.99.0"],
    ["featureGates: {ExecProbeTimeout: true}", "1.37.0", "1.38.0"],
    ["tlsCurvePreferences: [29]", "1.36.0", "1.35.0"],
    ["defaultPodSysctls: {kernel.shm_rmid_forced: '1'}\nfeatureGates: {DefaultPodSysctls: true}", "1.37.0", "1.36.0"],
  ] as const;
  for (const [text, accepting, refusing] of firstRefusals) {
    it(`accept ${text.split("\n")[0]} on ${accepting} and not on ${refusing}`, () => {
      expect(findingsOf(text, accepting)).not.to.match(/^(warning|error|fatal)/m);
      expect(findingsOf(text, refusing)).to.match(/^(error|fatal)/m);
    });
  }
});

describe("the facts of kubeadm", () => {
  const flags = (version: string, api?: string) =>
    about("JoinConfiguration", "nodeRegistration.kubeletExtraArgs", version, api);

  it("follow the API version", () => {
    expect(flags("1.36.0", "v1beta3")).to.deep.equal(["map"]);
    expect(flags("1.36.0", "v1beta4")).to.deep.equal(["list"]);
    expect(about("ClusterConfiguration", "etcd.external.httpEndpoints", "1.34.3", "v1beta4")).to.deep.equal([
      undefined,
    ]);
    expect(about("ClusterConfiguration", "etcd.external.httpEndpoints", "1.35.0", "v1beta4")).to.deep.equal(["list"]);
    expect(about("KubeletConfiguration", "maxPods", "1.37.0", "v1beta4")).to.deep.equal(["int32"]);
  });

  it("have nothing of v1beta3 from 1.37", () => {
    expect(
      ["1.21.2", "1.22.0", "1.36.4", "1.37.0"].filter((text) => kubeadmReads("kubeadm.k8s.io/v1beta3", v(text))),
    ).to.deep.equal(["1.22.0", "1.36.4"]);
    expect(flags("1.37.0", "v1beta3")).to.deep.equal([undefined]);
    expect([flags("1.17.5"), flags("1.36.0"), flags("1.37.0"), flags("1.99.0")].flat()).to.deep.equal([
      "map",
      "map",
      "list",
      "list",
    ]);
  });
});

describe("the dependencies of feature gates", () => {
  it("begin with 1.35, and go by the newest on a later minor", () => {
    expect(gateDependencies(v("1.34.3"))).to.deep.equal({});
    for (const version of ["1.35.0", "1.99.0"]) {
      expect(gateDependencies(v(version)).GracefulNodeShutdownBasedOnPodPriority).to.deep.equal([
        "GracefulNodeShutdown",
      ]);
    }
  });

  it("name gates of their minor, and hold by default", () => {
    for (const { version } of knownReleases()) {
      const gates = factsOf("gates", version);
      for (const [gate, needed] of Object.entries(gateDependencies(version))) {
        const state = gates.about(gate)[0];
        expect(state, `${gate} in ${version.series}`).to.be.a("string");
        const wanted = state!.includes(" on") ? / on/ : / o(n|ff)/;
        for (const other of needed) expect(gates.about(other)[0], `${other} in ${version.series}`).to.match(wanted);
      }
    }
  });
});
