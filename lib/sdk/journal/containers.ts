import { shellQuote } from "../../base/text.js";
import type { Container, Pod, PodSpec } from "../../kube/objects.js";
import { pods } from "../workloads/pods.js";
import { assertResults, scriptOf, type Actions, type ProbeType } from "./actions.js";
import { GRPC } from "./grpc.js";
import { commandInside, JOURNAL_VOLUME, mainCommand } from "./script.js";

type Probe = NonNullable<Container["livenessProbe"]>;

/** A probe of a journaled container. By default it runs each second, waits 30 s for an answer, and one failure counts. */
export interface ProbePlan extends Probe {
  /** By default "HTTP", which costs the node far less than an exec. A `tcpSocket` or an `httpGet` takes its place. */
  by?: "exec" | "HTTP" | "gRPC";
  /** Its results in turn over all instances, such as "++-". The last one holds, and the default is "+". */
  results?: string;
  /** What each run does before it answers. */
  first?: Actions;
}

/** What a journaled container does, beside any field of a container. */
export interface JournaledContainer extends Partial<Container> {
  /** What it does at its first start, its second and so on; the last also serves all later ones. Then it idles. */
  runs?: readonly Actions[];
  /** What it does at SIGTERM, by default `{ exit: 0 }`. With "ignore" it shows how long it lives on. */
  onTerm?: Actions | "ignore";
  /** An exec hook. */
  postStart?: Actions;
  /** An exec hook. */
  preStop?: Actions;
  probes?: Partial<Record<ProbeType, ProbePlan>>;
  /** What its server does, by path. Each such request is the step "gets TARGET |HEADER: VALUE|...". */
  routes?: Record<string, Actions>;
  /** Of its server, by default 8080. It has one for routes, and for probes that are not by exec. */
  port?: number;
}

function probeOf(port: number, type: string, { by = "HTTP", ...fields }: ProbePlan): Probe {
  // These are for the script.
  delete fields.results;
  delete fields.first;
  const handlers = {
    exec: { exec: { command: commandInside("probe", type) } },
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

/** A function of the plan, unless the script's own will do. */
function define(name: string, body: string | false | undefined): string {
  return body ? `${name}() {\n${body}\n}\n` : "";
}

function choice(subject: string, cases: [pattern: string, script: string][]): string | false {
  const arms = cases.map(([pattern, script]) => `${pattern}) ${script}\n;;`);
  return cases.length > 0 && `case ${subject} in ${arms.join(" ")} esac`;
}

function onProbe(type: string, { results = "+", first }: ProbePlan): [string, string] {
  assertResults(results);
  return [type, `${scriptOf(first)}\nnext_result ${type} ${results}`];
}

function onRequest(routes: Record<string, Actions>, probes: string[]): string | false {
  return choice("$1", [
    ...Object.entries(routes).map(([path, actions]): [string, string] => [
      shellQuote(path),
      `say gets "$target" "$headers"\n${scriptOf(actions)}`,
    ]),
    ...probes.map((type): [string, string] => [`/${type}`, `probe ${type} || status=500`]),
    ["*", 'status=404; say has no route for "$target"'],
  ]);
}

/** A container that writes its starts, signals, exits and probe results into `pod.journal`. Put it in a `journaledPod`. */
export function journaled(name: string, plan: JournaledContainer = {}): Container {
  const { runs = [], onTerm, postStart, preStop, probes = {}, routes, port = 8080, ...fields } = plan;
  const planned = Object.entries(probes);
  const served = planned.filter(([, { by }]) => by !== "exec").map(([type]) => type);
  const isServer = routes !== undefined || served.length > 0;
  const hooks = {
    // The kubelet probes nothing until this hook ends, so no probe finds the port closed.
    postStart: isServer ? `await_port\n${scriptOf(postStart)}` : postStart && scriptOf(postStart),
    preStop: preStop && scriptOf(preStop),
  };
  const starts = runs.map((actions, index): [string, string] => [
    index === runs.length - 1 ? "*" : String(index + 1),
    scriptOf(actions),
  ]);
  const script = [
    `NAME=${shellQuote(name)} PORT=${isServer ? port : ""}\n`,
    define("on_start", choice("$run", starts)),
    define("on_term", onTerm === "ignore" ? "is_beating=1" : onTerm && scriptOf(onTerm)),
    define(
      "on_probe",
      choice(
        "$1",
        planned.map(([type, probe]) => onProbe(type, probe)),
      ),
    ),
    define("on_request", isServer && onRequest(routes ?? {}, served)),
    ...Object.entries(hooks).map(([hook, body]) => define(hook, body)),
    planned.some(([, { by }]) => by === "gRPC") ? GRPC : "",
  ];
  const execHooks = Object.entries(hooks).flatMap(([hook, body]) =>
    body ? [[hook, { exec: { command: commandInside(hook) } }] as const] : [],
  );
  const lifecycle = { ...Object.fromEntries(execHooks), ...fields.lifecycle };
  return pods.container(name, {
    command: mainCommand(script.join("")),
    ...Object.fromEntries(planned.map(([type, probe]) => [`${type}Probe`, probeOf(port, type, probe)])),
    ...fields,
    volumeMounts: [{ name: JOURNAL_VOLUME, mountPath: `/${JOURNAL_VOLUME}` }, ...(fields.volumeMounts ?? [])],
    // An init container may not even have an empty one.
    lifecycle: Object.keys(lifecycle).length > 0 ? lifecycle : undefined,
  });
}

/**
 * A pod of `journaled` containers. By default it restarts them, has a grace period of 15 s, and its only app container is
 * an idle "main". The journal is in an emptyDir, unless the spec has a volume named "journal".
 */
export function journaledPod({ volumes = [], ...spec }: Partial<PodSpec> = {}): Pod {
  const own = volumes.some(({ name }) => name === JOURNAL_VOLUME) ? [] : [{ name: JOURNAL_VOLUME, emptyDir: {} }];
  return pods.idle({
    name: "journaled",
    spec: {
      containers: [journaled("main")],
      restartPolicy: "Always",
      terminationGracePeriodSeconds: 15,
      ...spec,
      volumes: [...own, ...volumes],
    },
  });
}
