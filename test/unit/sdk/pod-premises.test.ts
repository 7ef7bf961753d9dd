import { expect } from "chai";
import fc from "fast-check";
import { mergePatch, type PlainObject } from "../../../lib/base/objects.js";
import type { Container, Pod, PodSpec } from "../../../lib/kube/objects.js";
import { changesInTheWay } from "../../../lib/runner/lane-child/premises/effects.js";
import { unmetSetting } from "../../../lib/runner/lane-child/premises/settings.js";
import { preparePod } from "../../../lib/sdk/handles/prepare-pod.js";
import { changesBetween, describeChange } from "../../../lib/sdk/premises/pod-changes.js";
import { PodPremises } from "../../../lib/sdk/premises/pod-premises.js";
import { pods } from "../../../lib/sdk/workloads/pods.js";

const WORKLOAD = { image: "mirror.test/busybox:1.37", pullPolicy: "IfNotPresent" } as const;
const LIMITED = { resources: { limits: { memory: "64Mi" } } };

const prepared = (manifest: Pod, access: "pods" | "host" = "pods", user?: number) =>
  preparePod(manifest, { node: "n", access, workload: { ...WORKLOAD, user } });

/** The pod with a merge patch on each container, and one on its spec. */
function admitted(pod: Pod, container: object = {}, spec: object = {}): Pod {
  const sent = JSON.parse(JSON.stringify(pod.spec)) as PodSpec;
  const containers = sent.containers.map((each) => mergePatch({ ...each }, container as PlainObject));
  const whole = mergePatch({ ...sent, containers }, spec as PlainObject);
  return { metadata: { uid: "u" }, spec: whole as unknown as PodSpec };
}

function injected(pod: Pod, proxy: Container = pods.container("proxy")): Pod {
  return admitted(pod, {}, { containers: [proxy, ...pod.spec!.containers] });
}

describe("what admission did to a pod", () => {
  const described = (sent: Pod, created: Pod) => changesBetween(sent, created).map(describeChange);

  it("is not what the API server defaults, leaves out or spells in its own way", () => {
    const sent = pods.idle({
      limits: { cpu: "0.5", memory: "1024Mi" },
      volumes: { keys: { secret: { secretName: "s" } }, memory: { emptyDir: { sizeLimit: "2048Ki" } } },
      container: { readinessProbe: { httpGet: { port: 80 } }, stdin: false, env: [{ name: "EMPTY", value: "" }] },
      spec: { automountServiceAccountToken: undefined, hostNetwork: false },
    });
    const size = { cpu: "500m", memory: "1Gi" };
    const token = { name: "kube-api-access-x", mountPath: "/var/run/secrets/kubernetes.io/serviceaccount" };
    const container = {
      resources: { limits: size, requests: size },
      readinessProbe: { httpGet: { scheme: "HTTP" }, timeoutSeconds: 1 },
      terminationMessagePolicy: "File",
      stdin: null,
      env: [{ name: "EMPTY" }],
      volumeMounts: [token, ...sent.spec!.containers[0]!.volumeMounts!],
    };
    const volumes = [
      { name: token.name, projected: { defaultMode: 420 } },
      { name: "memory", emptyDir: { sizeLimit: "2Mi" } },
      { name: "keys", secret: { secretName: "s", defaultMode: 420 } },
    ];
    const spec = { volumes, hostNetwork: null, priority: 0, securityContext: {}, tolerations: [{ key: "any" }] };
    expect(described(sent, admitted(sent, container, spec))).to.eql([]);
  });

  it("is each field that was added, changed or removed, and never shows a variable's value", () => {
    const sent = pods.idle({ requests: { cpu: "5m" }, spec: { hostUsers: false } });
    const container = {
      resources: { requests: { cpu: "250m" }, ...LIMITED.resources },
      env: [{ name: "K", value: "s" }],
    };
    expect(described(sent, injected(admitted(sent, container, { hostUsers: null })))).to.have.members([
      "changed resources.requests.cpu from 5m to 250m",
      "set resources.limits.memory to 64Mi",
      "added env.K",
      "removed hostUsers",
      "injected the container proxy",
    ]);
  });

  it("is nothing for a pod that comes back as it was sent, whatever it holds", () => {
    const isUnchanged = (spec: object) => {
      const pod = { spec: { ...spec, containers: [{ ...spec, name: "main" }] } };
      return changesBetween(pod, structuredClone(pod)).length === 0;
    };
    fc.assert(fc.property(fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 3 })), isUnchanged), { seed: 1 });
  });
});

describe("a spec's reliance on its pod", () => {
  function submit(
    manifest: Pod,
    admit: (sent: Pod) => Pod,
    { declared = [] as string[], isUnrestricted = false } = {},
  ) {
    const premises = Object.assign(new PodPremises(), { declared });
    const sent = prepared(manifest);
    try {
      premises.onCreated({ manifest, sent, isUnrestricted }, admit(sent));
    } catch (error) {
      expect(error).to.include({ skippedFor: "cluster" });
    }
    return premises;
  }
  const limited = (sent: Pod) => admitted(sent, LIMITED);
  const asOtherUser = (sent: Pod) => admitted(sent, {}, { securityContext: { runAsUser: 7 } });

  it("is not on what it has left to the kit or to the cluster", () => {
    const mirrored = (sent: Pod) => admitted(sent, { image: "other.test/busybox", imagePullPolicy: "Always" });
    for (const admit of [limited, injected, asOtherUser, mirrored])
      expect(submit(pods.idle(), admit).broken).to.equal(undefined);
  });

  it("is on what it has set, declared or shown to its pod, and on what decides how any pod behaves", () => {
    const env = [{ name: "LIMIT", valueFrom: { resourceFieldRef: { resource: "limits.memory" } } }];
    const broken = [
      submit(pods.idle({ limits: { memory: "32Mi" } }), limited),
      submit(pods.idle({ spec: { securityContext: { runAsUser: 1 } } }), asOtherUser),
      submit(pods.idle(), asOtherUser, { isUnrestricted: true }),
      submit(pods.idle(), limited, { declared: ["limits"] }),
      submit(pods.idle(), injected, { declared: ["containers"] }),
      submit(pods.idle({ container: { env } }), limited),
      submit(pods.idle(), (sent) => admitted(sent, { securityContext: { readOnlyRootFilesystem: true } })),
    ];
    expect(broken.map((each) => each.broken?.changes.length)).to.eql(broken.map(() => 1));
  });

  it("is on what it reads, of the container that it reads it of", () => {
    const premises = submit(pods.idle(), limited);
    const status = premises.statusOf({ metadata: { uid: "u" }, status: { phase: "Running", qosClass: "Burstable" } });
    premises.relyOn("u", ["resources"], "other");
    expect([status.phase, premises.broken]).to.eql(["Running", undefined]);
    expect(() => status.qosClass).to.throw("relies on");
    expect(premises.broken?.changes).to.have.lengthOf(1);
  });
});

describe("a change that a spec does not rely on", () => {
  const sent = pods.idle();
  const running = { state: { running: {} }, ready: true };
  const ended = (reason: string) => ({ state: { terminated: { exitCode: 1, reason } } });

  function inTheWay(main: object, proxy: object): string[] {
    const created = injected(admitted(sent, LIMITED));
    const containerStatuses = [
      { name: "main", ...main },
      { name: "proxy", ...proxy },
    ];
    const pod = { ...created, status: { phase: "Running", containerStatuses } } as Pod;
    return changesInTheWay(changesBetween(sent, created), pod).map(({ path }) => path.join("."));
  }

  it("excuses a failure only if the pod shows its effect", () => {
    expect(inTheWay(running, running)).to.eql([]);
    expect(inTheWay({ state: { waiting: { reason: "CreateContainerError" } } }, running)).to.eql([]);
    expect(inTheWay(running, { state: { waiting: { reason: "ImagePullBackOff" } } })).to.eql(["containers.proxy"]);
    expect(inTheWay(running, { ...running, ready: false })).to.eql(["containers.proxy"]);
    expect(inTheWay(ended("Error"), running)).to.eql(["containers.proxy"]);
    expect(inTheWay(ended("OOMKilled"), ended("Error"))).to.eql(["resources.limits.memory"]);
  });
});

describe("the settings that a spec assumes", () => {
  it("are compared with /configz by meaning, and a field that it leaves out has its default", () => {
    const kubelet = { cpuCFSQuota: true, syncFrequency: "60s", memorySwap: { swapBehavior: "NoSwap" } };
    const usual = { cpuCFSQuota: true, syncFrequency: "1m0s", memorySwap: {} };
    const unmet = (other: object) => unmetSetting([{ assumes: { kubelet } }, {}], { ...usual, ...other });
    expect(unmet({})).to.equal(undefined);
    expect(unmet({ cpuCFSQuota: false })).to.equal("assumes cpuCFSQuota: true, and this kubelet has false");
    expect(unmet({ memorySwap: { swapBehavior: "LimitedSwap" } })).to.match(/memorySwap.swapBehavior.*LimitedSwap/);
  });

  it("include the gate that it tests, unless it is one of conformance", () => {
    const configz = { featureGates: { Closed: false, Open: true } };
    expect(unmetSetting([{ labels: ["Closed"] }], configz)).to.include("Closed");
    expect(unmetSetting([{ labels: ["Open", "Slow"] }], configz)).to.equal(undefined);
    expect(unmetSetting([{ labels: ["Closed", "NodeConformance"] }], configz)).to.equal(undefined);
  });
});

describe("a pod for an existing cluster", () => {
  it("takes the namespace's user, and asks to be left alone unless the spec says otherwise", () => {
    const { metadata, spec } = prepared(
      pods.idle({ labels: { "sidecar.istio.io/inject": "true" } }),
      "pods",
      1000650000,
    );
    expect(spec?.securityContext?.runAsUser).to.equal(1000650000);
    expect(metadata?.labels).to.include({ "sidecar.istio.io/inject": "true" });
    expect(metadata?.annotations).to.include({ "cluster-autoscaler.kubernetes.io/safe-to-evict": "false" });
  });

  it("has an SELinux type that may use a scratch folder, and only if it mounts one", () => {
    const typeFor = (path: string) =>
      prepared(pods.idle({ volumes: { host: { hostPath: { path } } } }), "host").spec?.securityContext?.seLinuxOptions
        ?.type;
    expect([typeFor("/run/nodeproof-scratch.a.b/part"), typeFor("/etc")]).to.eql(["spc_t", undefined]);
  });
});
