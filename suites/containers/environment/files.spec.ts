import { pods, useNode, type Pod } from "nodeproof";
import { checkSeen, readingScript, readingsOf } from "../../support/inspect.js";
import { expectRefused } from "../../support/starts.js";
import type { EnvVar } from "../support/process.js";

const READINGS = { wanted: 'echo "$WANTED" | tr -d "\'"', optional: 'echo "${OPTIONAL-unset}"' };

function fromFile(name: string, key: string, optional?: boolean): EnvVar {
  return { name, valueFrom: { fileKeyRef: { volumeName: "config", path: "app.env", key, optional } } };
}

function reading(env: EnvVar[]): Pod {
  const init = pods.container("init", {
    script: `printf "OTHER='no'\\nKEY='yes'\\n" >/config/app.env`,
    volumeMounts: [{ name: "config", mountPath: "/config" }],
  });
  const spec = { initContainers: [init], volumes: [{ name: "config", emptyDir: {} }] };
  return pods.idle({ first: readingScript(READINGS), container: { env }, spec });
}

describe("Containers", () => {
  const node = useNode({ versions: ">=1.34", gates: ["EnvFiles"], access: "pods" });

  it("makes a variable of a key in the file that fileKeyRef names, and none of a missing optional key", async () => {
    const pod = await node.submit(reading([fromFile("WANTED", "KEY"), fromFile("OPTIONAL", "ABSENT", true)]));

    checkSeen({ main: await readingsOf(pod) }, { wanted: "yes", optional: "unset" });
  });

  it("holds a container back while the file of fileKeyRef lacks a key that it needs", async () => {
    const pod = await node.submit(reading([fromFile("WANTED", "ABSENT")]));

    await expectRefused(pod, "main", "CreateContainerConfigError", /ABSENT/);
  });
});
