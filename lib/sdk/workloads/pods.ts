import type { Container, Pod, PodSpec } from "../../kube/objects.js";
import { OTHER_WORKLOAD_IMAGE, WORKLOAD_IMAGE } from "../../model/workload.js";

/** Quantities by resource, such as { cpu: "100m", memory: "32Mi" }. */
export type Resources = Record<string, string>;

/** What the builders of `pods` take. */
export interface PodOptions {
  /** The start of the pod's name. */
  name?: string;
  requests?: Resources;
  limits?: Resources;
  /** Volumes, each mounted at /NAME: an emptyDir for {}, else the source given. */
  volumes?: Record<string, object>;
  /** Fields of the container, which is named "main". */
  container?: Partial<Container>;
  /** Fields of the pod's spec. */
  spec?: Partial<PodSpec>;
  labels?: Record<string, string>;
}

/**
 * As process 1, a shell ignores SIGTERM unless it has a trap, and runs a trap only while it is in `wait`.
 * Its open descriptor 9 shows that the script is done. That needs no file, and no process of a certain name.
 */
function thenIdle(script: string): string {
  return `trap 'exit 0' TERM\n${script}\nexec 9</dev/null\nsleep 2147483647 & wait`;
}

/** A busybox container that runs a shell script, by default one that idles until SIGTERM. */
function container(name: string, fields: Partial<Container> & { script?: string } = {}): Container {
  const { script = thenIdle(""), ...rest } = fields;
  return { name, image: WORKLOAD_IMAGE, imagePullPolicy: "Never", command: ["sh", "-c", script], ...rest };
}

/** A pod that runs a shell script once. */
function script(text: string, options: PodOptions = {}): Pod {
  const { name = "pod", requests, limits, labels } = options;
  const volumes = Object.entries(options.volumes ?? {});
  const main = container("main", {
    script: text,
    resources: { requests, limits },
    volumeMounts: volumes.map(([volume]) => ({ name: volume, mountPath: `/${volume}` })),
    ...options.container,
  });
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { generateName: `${name}-`, labels },
    spec: {
      containers: [main],
      volumes: volumes.map(([volume, source]) => ({
        name: volume,
        ...(Object.keys(source).length > 0 ? source : { emptyDir: {} }),
      })),
      restartPolicy: "Never",
      terminationGracePeriodSeconds: 1,
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      dnsPolicy: "Default",
      ...options.spec,
    },
  };
}

/** A pod that runs the `first` script, if there is one, and then idles until SIGTERM. */
function idle(options: PodOptions & { first?: string } = {}): Pod {
  return script(thenIdle(options.first ?? ""), { name: "idle", ...options });
}

/** An idle pod of the Guaranteed class. */
function guaranteed(options: PodOptions & { cpu: number | string; memory?: string; first?: string }): Pod {
  return idle({
    name: "guaranteed",
    limits: { cpu: String(options.cpu), memory: options.memory ?? "64Mi" },
    ...options,
  });
}

/** Builders of pod manifests. Each returns a plain object that a spec may change further. */
export const pods = {
  idle,
  script,
  guaranteed,
  container,
  /** The name of the busybox image. Where a cluster has it under another, `node.submit` puts that in. */
  image: WORKLOAD_IMAGE as string,
  /** A second busybox image, which only kind's nodes have. */
  otherImage: OTHER_WORKLOAD_IMAGE as string,
};
