import { poll } from "../../base/poll.js";
import { connectEngine } from "../../providers/kind/engine/testcontainers.js";
import { NodeContainer } from "../../providers/kind/node/node-container.js";
import type { ImageContext } from "../../providers/kind/image/store.js";

const APPROVE_PENDING = `
  export KUBECONFIG=/etc/kubernetes/admin.conf
  kubectl get csr --no-headers | awk '$NF == "Pending" { print $1 }' | xargs --no-run-if-empty kubectl certificate approve`;

/** With serverTLSBootstrap a kubelet serves nothing until its certificate is approved, which kind leaves to the user. */
export async function whileApprovingCertificates<T>(
  { engine, signal }: ImageContext,
  cluster: string,
  work: () => Promise<T>,
): Promise<T> {
  const ended = new AbortController();
  const either = AbortSignal.any([signal, ended.signal]);
  const controlPlane = new NodeContainer(await connectEngine(engine.env), `${cluster}-control-plane`, either);
  const approve = async (): Promise<never> => {
    await controlPlane.sh(APPROVE_PENDING);
    throw new Error("more requests may come");
  };
  const approving = poll(approve, { patience: Infinity, intervalMs: 2000, signal: either }).catch(() => undefined);
  try {
    return await work();
  } finally {
    ended.abort();
    await approving;
  }
}
