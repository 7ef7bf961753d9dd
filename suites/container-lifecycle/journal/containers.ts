import { pods, type Container, type Pod, type PodSpec } from "nodeproof";
import { awaitPort, PORT, serve, type Routes } from "./server.js";
import { BEGAN, commandIn, functionsOf } from "./shell.js";

export type Probe = NonNullable<Container["livenessProbe"]>;
export type ProbeType = "startup" | "liveness" | "readiness";
export type Transport = "exec" | "HTTP" | "gRPC";

export interface ProbePlan extends Probe {
  by?: Transport;
  /** A script whose exit status is the result. It can read $n, the number of this run among those of all instances. */
  answer?: string;
}

export interface ContainerPlan extends Partial<Container> {
  /** A script for each instance, of which the last also serves the later ones. Unless it exits, the container idles. */
  runs?: string[];
  /** What it does at SIGTERM. It can read $run, the number of the instance. */
  onTerm?: string;
  /** The scripts of exec hooks. */
  postStart?: string;
  preStop?: string;
  /** By default a probe is by HTTP, passes, runs each second, and has all the time that a busy host needs. */
  probes?: Partial<Record<ProbeType, ProbePlan>>;
  routes?: Routes;
  port?: number;
}

/** An `answer` that passes and fails in the order of a pattern such as "++-", whose last sign holds from then on. */
export function results(pattern: string): string {
  return `signs=${pattern}; sign=\${signs:$((n - 1)):1}; [ \${sign:-${pattern.at(-1)}} = + ]`;
}

function verdict(name: string, type: string, { answer = "true" }: ProbePlan): string {
  return `n=$(($(count "${name} ${type} probe") + 1))
if { ${answer}; }; then say ${type} probe passes; else say ${type} probe fails; false; fi`;
}

function probeOf(name: string, port: number, type: string, plan: ProbePlan): Probe {
  const { by = "HTTP", answer, ...fields } = plan;
  const handlers = {
    exec: { exec: { command: commandIn(name, verdict(name, type, { answer })) } },
    HTTP: { httpGet: { port, path: `/${type}` } },
    gRPC: { grpc: { port, service: type } },
  };
  return {
    periodSeconds: 1,
    timeoutSeconds: 30,
    failureThreshold: 1,
    ...(fields.tcpSocket ? {} : handlers[by]),
    ...fields,
  };
}

function scriptOf(name: string, server: string, runs: string[], onTerm: string): string {
  const cases = runs.map((script, index) => `${index === runs.length - 1 ? "*" : index + 1}) ${script}\n;;`);
  return `${functionsOf(name)}
stop() { say gets SIGTERM; ${onTerm}; }
trap 'say exits $?' EXIT; trap stop TERM
say starts; run=$(count "${name} starts"); : >${BEGAN}
${server}
case $run in ${cases.join(" ")} esac
while :; do pause 3600; done`;
}

/** A container that writes its start, its SIGTERM, its exit and the results of its probes into the pod's journal. */
export function journaled(name: string, plan: ContainerPlan = {}): Container {
  const { runs = [""], onTerm = "exit 0", postStart, preStop, probes = {}, routes, port = PORT, ...fields } = plan;
  const planned = Object.entries(probes);
  const served = planned.filter(([, { by }]) => by !== "exec");
  const probeRoutes = served.map(
    ([type, probe]) => [`/${type}`, `${verdict(name, type, probe)} || status=500`] as const,
  );
  const isServer = routes !== undefined || served.length > 0;
  const hook = (script: string | undefined): object | undefined =>
    script === undefined ? undefined : { exec: { command: commandIn(name, script) } };
  const lifecycle = {
    // The kubelet probes nothing until this hook ends, so no probe finds the port closed.
    postStart: hook(isServer ? `${awaitPort(port)}\n${postStart ?? ""}` : postStart),
    preStop: hook(preStop),
    ...fields.lifecycle,
  };
  return pods.container(name, {
    script: scriptOf(
      name,
      isServer ? serve(name, port, { ...Object.fromEntries(probeRoutes), ...routes }) : "",
      runs,
      onTerm,
    ),
    volumeMounts: [{ name: "journal", mountPath: "/journal" }],
    ...Object.fromEntries(planned.map(([type, probe]) => [`${type}Probe`, probeOf(name, port, type, probe)])),
    ...fields,
    // An init container may not even have an empty one.
    lifecycle: Object.values(lifecycle).some(Boolean) ? lifecycle : undefined,
  });
}

export function asSidecar(container: Container): Container {
  return { ...container, restartPolicy: "Always" };
}

/** A container that exits with 0 at once. */
export function finishing(name: string): Container {
  return journaled(name, { runs: ["exit 0"] });
}

/** A pod for such containers. By default it restarts them, and its only app container is an idle "main". */
export function journaledPod(spec: Partial<PodSpec> = {}): Pod {
  return pods.idle({
    name: "journaled",
    volumes: { journal: {} },
    spec: { containers: [journaled("main")], restartPolicy: "Always", terminationGracePeriodSeconds: 15, ...spec },
  });
}
