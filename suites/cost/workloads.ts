import {
  eventually,
  expect,
  restartingPod,
  uniqueName,
  type Container,
  type Pod,
  type TestNode,
  type TestPod,
} from "nodeproof";

const PORT = 8080;

/** No probe ends a container for being slow, so that a busy host changes little of what the kubelet does. */
export const PATIENT_PROBE = { periodSeconds: 1, timeoutSeconds: 30, failureThreshold: 1000 };
export const BY_HTTP = { httpGet: { port: PORT, path: "/config/key" } };
export const BY_TCP = { tcpSocket: { port: PORT } };

/** Makes a ConfigMap and a Secret of one new name, for each of which the kubelet needs a watch. */
export async function newSources(node: TestNode): Promise<string> {
  const metadata = { name: uniqueName("cost") };
  const collection = `/api/v1/namespaces/${node.namespace}`;
  await Promise.all([
    node.create(`${collection}/configmaps`, { metadata, data: { key: "text" } }),
    node.create(`${collection}/secrets`, { metadata, stringData: { key: uniqueName("secret") } }),
  ]);
  return metadata.name;
}

/** A pod as most are: a server with requests, a ConfigMap, a Secret and a token. */
export function serverPod(sources: string, container: Partial<Container> = {}): Pod {
  return restartingPod({
    name: "server",
    first: `httpd -p ${PORT} -h /; echo serving`,
    requests: { cpu: "1m", memory: "4Mi" },
    volumes: {
      config: { configMap: { name: sources } },
      secret: { secret: { secretName: sources } },
      token: { projected: { sources: [{ serviceAccountToken: { path: "token" } }] } },
    },
    container,
  });
}

/** Deletes the pods, and waits until the kubelet has removed their folders, which is the last that it does for them. */
export async function remove(node: TestNode, pods: TestPod[]): Promise<void> {
  await Promise.all(pods.map((pod) => pod.delete()));
  await Promise.all(pods.map((pod) => pod.untilGone()));
  const left = 'for uid; do [ ! -e "/var/lib/kubelet/pods/$uid" ] || echo "$uid"; done';
  await eventually("the folders of the pods are gone", async () => {
    expect(await node.sh(left, ...pods.map(({ uid }) => uid)), "those that are left").to.equal("");
  });
}
