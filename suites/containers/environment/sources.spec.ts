import { eventually, expect, pods, requiring, restartContainer, uniqueName, useNode } from "nodeproof";
import { EVERY_KIND, idleContainer } from "../../support/container-kinds.js";
import { checkSeen, readingScript, readingsOf } from "../../support/inspect.js";
import { CONFORMANCE } from "../../support/labels.js";
import { expectRefused } from "../../support/starts.js";
import { environments, literals, PROCESS, variablesIn } from "../support/process.js";
import { CONFIG_MAP, SECRET, SOURCES } from "../support/sources.js";

describe("Containers", () => {
  const node = useNode({ access: "pods" });

  for (const { kind, create, update, key, whole, volume } of SOURCES) {
    requiring(CONFORMANCE).it(`makes a variable of one key of a ${kind}, in every kind of container`, async () => {
      const name = await create(node, { first: "v1", second: "v2" });
      const env = [key("CHOSEN", { name, key: "second" })];
      const { seen } = await environments(node, { kinds: EVERY_KIND, container: { env } });

      checkSeen(seen, { CHOSEN: "v2", first: undefined, second: undefined });
    });

    requiring(CONFORMANCE).it(`makes variables of a whole ${kind}, with and without a prefix`, async () => {
      const name = await create(node, { FIRST: "v1", "dotted.key-2": "v2" });
      const envFrom = [whole({ name }), whole({ name }, "p_")];
      const { seen } = await environments(node, { container: { envFrom } });

      checkSeen(seen, { FIRST: "v1", "dotted.key-2": "v2", p_FIRST: "v1", "p_dotted.key-2": "v2" });
    });

    it(`leaves a variable unset when its optional ${kind} or key is missing`, async () => {
      const name = await create(node, { KEY: "v1" });
      const env = [
        key("NO_OBJECT", { name: "absent", key: "KEY", optional: true }),
        key("NO_KEY", { name, key: "absent", optional: true }),
        key("THERE", { name, key: "KEY", optional: true }),
      ];
      const envFrom = [whole({ name: "absent", optional: true }), whole({ name, optional: true })];
      const { seen } = await environments(node, { container: { env, envFrom } });

      checkSeen(seen, { NO_OBJECT: undefined, NO_KEY: undefined, THERE: "v1", KEY: "v1" });
    });

    it(`holds a container back until the ${kind} and the key that it needs exist`, async () => {
      const late = uniqueName("late");
      const name = await create(node, { OTHER: "v0" });
      const script = readingScript(PROCESS);
      const containers = [
        idleContainer("object", script, { env: [key("KEY", { name: late, key: "KEY" })] }),
        idleContainer("whole", script, { envFrom: [whole({ name: late })] }),
        idleContainer("key", script, { env: [key("KEY", { name, key: "KEY" })] }),
      ];
      const pod = await node.submit(pods.idle({ spec: { containers } }));
      const causes = {
        object: new RegExp(`"${late}" not found`),
        whole: new RegExp(`"${late}" not found`),
        key: /key KEY/,
      };
      for (const [container, cause] of Object.entries(causes))
        await expectRefused(pod, container, "CreateContainerConfigError", cause);
      expect((await pod.status()).phase).to.equal("Pending");
      await create(node, { KEY: "v1" }, late);
      await update(node, name, { KEY: "v1" });
      await pod.untilRunning();

      for (const container of Object.keys(causes))
        checkSeen({ [container]: variablesIn(await readingsOf(pod, container)) }, { KEY: "v1" });
    });

    requiring(kind === CONFIG_MAP.kind ? CONFORMANCE : {}).it(
      `gives a container the new values of a ${kind} only when it restarts`,
      async () => {
        const name = await create(node, { KEY: "v1" });
        const { pod, seen } = await environments(node, {
          volumes: { source: volume(name) },
          container: { env: [key("CHOSEN", { name, key: "KEY" })], envFrom: [whole({ name })] },
          spec: { restartPolicy: "Always" },
        });
        checkSeen(seen, { CHOSEN: "v1", KEY: "v1" });
        await update(node, name, { KEY: "v2" });

        // The volume shows when the kubelet has the change.
        const inVolume = async (): Promise<string | undefined> => {
          await pod.resync();
          const [file, variables] = (await pod.sh('echo "$(cat /source/KEY)|$CHOSEN $KEY"')).split("|");
          expect(file, "the file").to.equal("v2");
          return variables;
        };
        const variables = await eventually("the kubelet has the new value", inVolume);
        expect(variables, "the variables before the restart").to.equal("v1 v1");
        await restartContainer(pod);

        checkSeen({ main: variablesIn(await readingsOf(pod)) }, { CHOSEN: "v2", KEY: "v2" });
      },
    );
  }

  it("lets env win over envFrom and a later source over an earlier one, and expands no value of a source", async () => {
    const first = await CONFIG_MAP.create(node, { A: "c", B: "c", C: "c", D: "c", RAW: "$(A) $$" });
    const second = await SECRET.create(node, { B: "s", C: "s", D: "s" });
    const envFrom = [CONFIG_MAP.whole({ name: first }), SECRET.whole({ name: second })];
    const env = [
      ...literals({ C: "$(C)e", D: "", TWICE: "1", BOTH: "$(A)$(B)" }),
      ...literals({ TWICE: "2" }),
      CONFIG_MAP.key("RAW_KEY", { name: first, key: "RAW" }),
    ];
    const { seen } = await environments(node, { container: { env, envFrom } });

    checkSeen(seen, { A: "c", B: "s", C: "se", D: "", TWICE: "2", BOTH: "cs", RAW: "$(A) $$", RAW_KEY: "$(A) $$" });
  });
});
