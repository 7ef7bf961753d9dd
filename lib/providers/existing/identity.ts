// Which cluster a report is of, and who acted on it.
import { pace } from "../../base/pace.js";
import { withQuery, type KubeApi } from "../../kube/api.js";
import type { StoredObject } from "../../kube/objects.js";
import type { ClusterIdentity } from "../../model/results.js";
import type { Visit } from "./nodes.js";

/** No run depends on the answers. */
const PATIENCE_SECONDS = 5;
/** From Kubernetes 1.28, and in 1.27. Everyone may ask, and nothing is stored. */
const REVIEW_VERSIONS = ["v1", "v1beta1"];

async function reviewedUser(api: KubeApi): Promise<string | undefined> {
  for (const version of REVIEW_VERSIONS) {
    const apiVersion = `authentication.k8s.io/${version}`;
    const review = await api
      .create<{ status?: { userInfo?: { username?: string } } }>(`/apis/${apiVersion}/selfsubjectreviews`, {
        apiVersion,
        kind: "SelfSubjectReview",
      })
      .catch(() => undefined);
    if (review) return review.status?.userInfo?.username;
  }
  return undefined;
}

/** From inside, every cluster has much the same address. */
async function uidOf(api: KubeApi): Promise<string | undefined> {
  const path = withQuery("/api/v1/namespaces", { fieldSelector: "metadata.name=kube-system" });
  const found = await api.list<StoredObject>(path).catch(() => []);
  return found.find(({ metadata }) => metadata.name === "kube-system")?.metadata.uid;
}

/** A review is asked by POST, which a command that only reads does without. It gives the kubeconfig's word instead. */
export async function identityOf({ api, named }: Visit, { onlyReads = false } = {}): Promise<ClusterIdentity> {
  const brief = api.until(pace.signal(PATIENCE_SECONDS));
  const [uid, user] = await Promise.all([uidOf(brief), onlyReads ? undefined : reviewedUser(brief)]);
  return { ...named(), uid, ...(user && { user }) };
}
