// The pod's service account as a kubeconfig, which is all that nodeproof takes credentials from.
import { existsSync } from "node:fs";
import { mkdtemp, readFile, writeFile } from "node:fs/promises";
import { isIPv6 } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { InputError } from "../../base/errors.js";

const MOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";

export interface Account {
  kubeconfig: string;
  namespace: string;
  /** A new folder, for the work of this process. */
  scratch: string;
}

export async function openAccount(env: NodeJS.ProcessEnv = process.env, mount = MOUNT): Promise<Account> {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = "443", CLUSTER_NAME } = env;
  if (!host)
    throw new InputError(
      "this is no pod: KUBERNETES_SERVICE_HOST is not set",
      "Outside a cluster, use `nodeproof run --kubeconfig FILE`.",
    );
  if (!existsSync(join(mount, "token")))
    throw new InputError(`the pod has no token in ${mount}`, "Set automountServiceAccountToken to true.");
  const name = CLUSTER_NAME || "in-cluster";
  const server = `https://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  const config = {
    "current-context": name,
    contexts: [{ name, context: { cluster: name, user: "service account" } }],
    clusters: [{ name, cluster: { server, "certificate-authority": join(mount, "ca.crt") } }],
    // By its file, since the kubelet replaces the token during a long run.
    users: [{ name: "service account", user: { tokenFile: join(mount, "token") } }],
  };
  const scratch = await mkdtemp(join(tmpdir(), "nodeproof-"));
  const kubeconfig = join(scratch, "kubeconfig");
  await writeFile(kubeconfig, JSON.stringify(config));
  return { kubeconfig, scratch, namespace: (await readFile(join(mount, "namespace"), "utf8")).trim() };
}
