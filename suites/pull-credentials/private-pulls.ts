import {
  eventually,
  expect,
  loggingPod,
  uniqueName,
  type Pod,
  type Registry,
  type TestNode,
  type TestPod,
} from "nodeproof";

export type Outcome = "ran" | "refused" | "not on the node";
export type Login = Record<string, string>;

/** How containerd words a registry's 401, with credentials or without. */
const UNAUTHORISED = /401 Unauthorized|authorization failed|no basic auth credentials/;

export function loginOf({ credentials }: Registry): Login {
  return { ...credentials };
}

export function wrongLogin(registry: Registry): Login {
  return { ...registry.credentials, password: "not-the-password" };
}

/** Creates a pull secret with these logins by registry, and returns its name. */
export async function pullSecret(
  node: TestNode,
  auths: Record<string, Login>,
  {
    name = uniqueName("pull"),
    form = "dockerconfigjson",
  }: { name?: string; form?: "dockerconfigjson" | "dockercfg" } = {},
): Promise<string> {
  await node.create(`/api/v1/namespaces/${node.namespace}/secrets`, {
    metadata: { name },
    type: `kubernetes.io/${form}`,
    stringData: { [`.${form}`]: JSON.stringify(form === "dockercfg" ? auths : { auths }) },
  });
  return name;
}

/**
 * A pod that prints its image's marker. The API server may deny the node a new pod's secret for a moment, and a pull
 * would then go without it. The kubelet waits for a volume, so the secrets are volumes too.
 */
export function podOf(image: string, secrets: string[] = [], imagePullPolicy = "Always"): Pod {
  return loggingPod("cat /marker", {
    container: { image, imagePullPolicy },
    volumes: Object.fromEntries(secrets.map((name) => [name, { secret: { secretName: name, optional: true } }])),
    spec: { imagePullSecrets: secrets.map((name) => ({ name })) },
  });
}

/** Waits until a pod has run its image, or has been denied it. A pull that fails for another reason is neither. */
export function outcomeOf(pod: TestPod): Promise<Outcome> {
  const decided = async (): Promise<Outcome> => {
    const { phase } = await pod.status();
    if (phase === "Succeeded") return "ran";
    expect(phase).to.equal("Pending");
    const events = await pod.events();
    if (events.some(({ reason }) => reason === "ErrImageNeverPull")) return "not on the node";
    expect(events.map(({ message }) => message).join("\n"), "its events").to.match(UNAUTHORISED);
    return "refused";
  };
  return eventually(`the kubelet has tried the image of ${pod.name}`, decided);
}

/** Runs the pods side by side, and returns the outcome of each under its name. */
async function outcomesOf(node: TestNode, manifests: Record<string, Pod>): Promise<Record<string, Outcome>> {
  const entries = Object.entries(manifests).map(
    async ([what, manifest]) => [what, await outcomeOf(await node.submit(manifest))] as const,
  );
  return Object.fromEntries(await Promise.all(entries));
}

export async function expectOutcome(node: TestNode, wanted: Outcome, manifests: Record<string, Pod>): Promise<void> {
  const all = Object.fromEntries(Object.keys(manifests).map((what) => [what, wanted]));
  expect(await outcomesOf(node, manifests)).to.deep.equal(all);
}

/** Starts a registry with authentication that holds one image. */
export async function privateImage(node: TestNode): Promise<{ registry: Registry; image: string }> {
  const registry = await node.startRegistry({ authentication: true });
  return { registry, image: (await registry.push("team/app:1", "private")).reference };
}
