import {
  eventually,
  expect,
  firstExit,
  loggingPod,
  OUTLIVE_START,
  pods,
  requiring,
  sidecar,
  uniqueName,
  useNode,
  type Pod,
} from "nodeproof";
import { addEphemeral } from "../support/container-kinds.js";
import { CONFORMANCE, CONFORMANCE_SMOKE, RUNTIME, SMOKE } from "../support/labels.js";
import {
  expectOutcome,
  loginOf,
  outcomeOf,
  podOf,
  privateImage,
  pullSecret,
  wrongLogin,
  type Login,
} from "./private-pulls.js";

describe("PullCredentials", () => {
  // With the policy Always, each pod asks the registry itself, whoever has pulled the image before.
  const node = useNode({ ...RUNTIME, needs: { registry: true } });

  requiring(CONFORMANCE_SMOKE).it(
    "pulls a private image with a pull secret, and not for the next pod without one",
    async () => {
      const { registry, image } = await privateImage(node);
      const pod = await node.submit(podOf(image, [await pullSecret(node, { [registry.host]: loginOf(registry) })]));

      expect(await outcomeOf(pod)).to.equal("ran");
      expect(await pod.logs()).to.equal("private");
      await expectOutcome(node, "refused", { "without a secret": podOf(image) });
    },
  );

  requiring(CONFORMANCE).it("keeps a pod Pending until its pull secret exists", async () => {
    const { registry, image } = await privateImage(node);
    const name = uniqueName("late");
    const pod = await node.submit(podOf(image, [name]));
    expect(await outcomeOf(pod)).to.equal("refused");
    await eventually("its container waits for the image", async () =>
      expect((await pod.containerStatus()).state?.waiting?.reason).to.be.oneOf(["ErrImagePull", "ImagePullBackOff"]),
    );
    await pullSecret(node, { [registry.host]: loginOf(registry) }, { name });

    await pod.untilPhase("Succeeded");
  });

  requiring(SMOKE).it("takes each form of a pull secret, and tries one after another", async () => {
    const { registry, image } = await privateImage(node);
    const [{ host, credentials }, login] = [registry, loginOf(registry)];
    const auth = btoa(`${credentials.username}:${credentials.password}`);
    const [right, wrong] = [
      await pullSecret(node, { [host]: login }),
      await pullSecret(node, { [host]: wrongLogin(registry) }),
    ];

    await expectOutcome(node, "ran", {
      "the field auth": podOf(image, [await pullSecret(node, { [host]: { auth } })]),
      "the type dockercfg": podOf(image, [await pullSecret(node, { [host]: login }, { form: "dockercfg" })]),
      "after a missing and a wrong secret": podOf(image, ["missing", wrong, right]),
    });
  });

  it("uses a login only for the registries and paths that its key matches", async () => {
    const { registry, image } = await privateImage(node);
    const { host } = registry;
    const podsFor = async (keys: string[], login: Login = loginOf(registry)): Promise<Record<string, Pod>> =>
      Object.fromEntries(
        await Promise.all(
          keys.map(async (key) => [key, podOf(image, [await pullSecret(node, { [key]: login })])] as const),
        ),
      );

    await expectOutcome(node, "ran", await podsFor([`https://${host}/v1/`, "*.nodeproof.test", `${host}/team`]));
    await expectOutcome(node, "refused", {
      ...(await podsFor(["*.test", `${host}:5001`, `${host}/other`])),
      ...(await podsFor([host], wrongLogin(registry))),
    });
  });

  it("uses the pull secrets of a pod's service account", async () => {
    const { registry, image } = await privateImage(node);
    const name = uniqueName("puller");
    const imagePullSecrets = [{ name: await pullSecret(node, { [registry.host]: loginOf(registry) }) }];
    await node.create(`/api/v1/namespaces/${node.namespace}/serviceaccounts`, { metadata: { name }, imagePullSecrets });
    const manifest = loggingPod("cat /marker", {
      container: { image, imagePullPolicy: "Always" },
      spec: { serviceAccountName: name },
    });

    // The first pull may come before the node is allowed to read the secret, so a refusal is not final.
    const pod = await node.submit(manifest);
    await pod.untilPhase("Succeeded");
    expect(await pod.logs()).to.equal("private");
  });

  requiring({ versions: ">=1.29" }).it(
    "uses a pod's pull secrets for init, sidecar and ephemeral containers",
    async () => {
      const { registry, image } = await privateImage(node);
      const fields = { image, imagePullPolicy: "Always", script: `cat /marker; ${OUTLIVE_START}` };
      const initContainers = [
        pods.container("init", fields),
        sidecar("sidecar", { ...fields, script: "trap 'exit 0' TERM; cat /marker; echo; sleep 3600 & wait" }),
      ];
      const imagePullSecrets = [{ name: await pullSecret(node, { [registry.host]: loginOf(registry) }) }];
      const pod = await node.run(pods.idle({ spec: { initContainers, imagePullSecrets } }));
      await addEphemeral(node, pod, pods.container("ephemeral", fields));
      await firstExit(pod, "ephemeral");

      for (const container of ["init", "sidecar", "ephemeral"])
        expect((await pod.logs(container)).trim(), `the marker in ${container}`).to.equal("private");
    },
  );
});
