import { check, expect, firstExit, OUTLIVE_START, pods, requiring, sidecar, useNode, type Container } from "nodeproof";
import { OWN_CONTAINERS } from "../support/assumptions.js";
import { addEphemeral, kindsOn } from "../support/container-kinds.js";
import { CONFORMANCE, RUNTIME } from "../support/labels.js";

const FILE = "/dev/termination-log";
const FALLBACK = { terminationMessagePolicy: "FallbackToLogsOnError" };

type Row = Partial<Container> & { script: string; message: string | undefined };

const UPSTREAM: Record<string, Row> = {
  "reads the termination message from its file": {
    script: `echo logged; printf 'two\\nlines é' >${FILE}`,
    message: "two\nlines é",
  },
  "reads the termination message of a user other than root from terminationMessagePath": {
    script: "printf written >/own/last-words",
    terminationMessagePath: "/own/last-words",
    securityContext: { runAsUser: 10000 },
    message: "written",
  },
  "takes the termination message of a failed container from its log under FallbackToLogsOnError": {
    script: "echo logged >&2; exit 1",
    ...FALLBACK,
    message: "logged\n",
  },
  "gives a container that succeeded no termination message under FallbackToLogsOnError": {
    script: "echo logged",
    ...FALLBACK,
    message: undefined,
  },
};

function numbers(from: number, to: number): string {
  return Array.from({ length: to - from + 1 }, (_, index) => `${from + index}\n`).join("");
}

describe("Containers", () => {
  const node = useNode({ ...RUNTIME, access: "pods" });

  /** Runs a container for each row, all in one pod. */
  async function checkMessages(rows: Record<string, Row>): Promise<void> {
    const split = Object.entries(rows).map(([name, { message, ...fields }]) => ({ name, message, fields }));
    const containers = split.map(({ name, fields }) =>
      pods.container(name, { ...fields, script: `${OUTLIVE_START}; ${fields.script}` }),
    );
    const pod = await node.submit(pods.idle({ spec: { containers } }));
    for (const { name, message } of split) {
      const ending = await firstExit(pod, name);
      expect(ending.reason, `why ${name} ended`).to.be.oneOf(["Completed", "Error"]);
      check(`the message of ${name}`, ending.message, (it) => it.to.equal(message));
    }
  }

  for (const [title, main] of Object.entries(UPSTREAM)) requiring(CONFORMANCE).it(title, () => checkMessages({ main }));

  requiring(CONFORMANCE).it("prefers the file to the log as termination message under FallbackToLogsOnError", () => {
    const script = `echo logged; printf written >${FILE}`;
    return checkMessages({
      succeeded: { script, ...FALLBACK, message: "written" },
      failed: { script: `${script}; exit 1`, ...FALLBACK, message: "written" },
    });
  });

  it("takes at most 80 lines and 2,048 bytes of the log as termination message, and none by default", () =>
    checkMessages({
      lines: { script: "seq 200; exit 1", ...FALLBACK, message: numbers(121, 200) },
      bytes: { script: "printf '%03000d\\n' 7; exit 1", ...FALLBACK, message: `${"7".padStart(2047, "0")}\n` },
      default: { script: "echo logged; exit 1", message: undefined },
    }));

  requiring(OWN_CONTAINERS).it(
    "cuts a termination message to 4,096 bytes, and those of a pod to 12 KiB in all",
    async () => {
      const script = `printf %05000d 0 >${FILE}`;
      const share = { script, message: "0".repeat(3072) };

      await Promise.all([
        checkMessages({ alone: { script, message: "0".repeat(4096) } }),
        checkMessages({ first: share, second: share, third: share, fourth: share }),
      ]);
    },
  );

  it("reads the termination message of init, sidecar and ephemeral containers", async () => {
    const kinds = kindsOn(node, ["init", "sidecar", "ephemeral"]);
    const script = (kind: string): string => `printf 'from ${kind}' >${FILE}`;
    const initContainers = [pods.container("init", { script: script("init") })];
    // It ends only once the app container runs, which a sidecar in back-off would hold up.
    const waiting = `until [ -e /shared/go ]; do sleep 0.2; done; rm /shared/go; ${script("sidecar")}`;
    const volumeMounts = [{ name: "shared", mountPath: "/shared" }];
    if (kinds.includes("sidecar")) initContainers.push(sidecar("sidecar", { script: waiting, volumeMounts }));
    const pod = await node.run(
      pods.idle({ first: "touch /shared/go", volumes: { shared: {} }, spec: { initContainers } }),
    );
    if (kinds.includes("ephemeral"))
      await addEphemeral(node, pod, pods.container("ephemeral", { script: script("ephemeral") }));

    for (const kind of kinds)
      check(`the message of ${kind}`, (await firstExit(pod, kind)).message, (it) => it.to.equal(`from ${kind}`));
  });
});
