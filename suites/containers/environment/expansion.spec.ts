import { check, expect, pods, requiring, useNode } from "nodeproof";
import { checkSeen, inspect, readingScript, readingsOf } from "../../support/inspect.js";
import { CONFORMANCE, CONFORMANCE_SMOKE } from "../../support/labels.js";
import { argumentsIn, environments, fromFields, literals, PROCESS } from "../support/process.js";

const DEFINED = literals({ ONE: "1", EMPTY: "", ESCAPED: "$$(ONE)", "dotted.name-x": "d" });

/** Each text, and what it expands to. */
const EXPANSIONS: Record<string, [string, string]> = {
  WHOLE: ["$(ONE)", "1"],
  SEVERAL: ["a$(ONE)-$(ONE)$(dotted.name-x)", "a1-1d"],
  TO_NOTHING: ["<$(EMPTY)>", "<>"],
  UNDEFINED: ["$(NOWHERE)", "$(NOWHERE)"],
  OF_THE_IMAGE: ["$(PATH)", "$(PATH)"],
  DOUBLED: ["$$(ONE) $$", "$(ONE) $"],
  TRIPLED: ["$$$(ONE)", "$1"],
  ONLY_ONCE: ["$(ESCAPED)", "$(ONE)"],
  SHELL_FORMS: ["$ONE ${ONE}", "$ONE ${ONE}"],
  INCOMPLETE: ["$() $(ONE $", "$() $(ONE $"],
  BESIDE_UNICODE: ["é$(ONE)語", "é1語"],
};

function column(index: 0 | 1): Record<string, string> {
  return Object.fromEntries(Object.entries(EXPANSIONS).map(([name, row]) => [name, row[index]]));
}

describe("Containers", () => {
  const node = useNode({ access: "pods" });

  requiring(CONFORMANCE_SMOKE).it("expands $(VAR) in a variable from the variables before it", async () => {
    const inOrder = literals({ CHAINED: "$(WHOLE)2", EARLY: "$(LATE)", LATE: "3", ITSELF: "$(ITSELF)" });
    const env = [...DEFINED, ...literals(column(0)), ...inOrder];
    const { seen } = await environments(node, { container: { env } });

    checkSeen(seen, { ...column(1), CHAINED: "12", EARLY: "$(LATE)", ITSELF: "$(ITSELF)" });
  });

  requiring(CONFORMANCE).it("expands $(VAR) in args", async () => {
    const env = [...DEFINED, ...fromFields({ POD: "metadata.name" })];
    const args = [...Object.values(column(0)), "$(POD)"];
    const { pod, main } = await inspect(node, PROCESS, { container: { env, args } });

    expect(argumentsIn(main).slice(3), "its args").to.deep.equal([...Object.values(column(1)), pod.name]);
  });

  requiring(CONFORMANCE).it("expands $(VAR) in command, the program's name included", async () => {
    const script = readingScript(PROCESS);
    const env = [...DEFINED, ...literals({ PROGRAM: "sh" })];
    const command = ["$(PROGRAM)", "-c", script, ...Object.values(column(0))];
    const pod = await node.submit(pods.script("", { container: { env, command } }));

    expect(argumentsIn(await readingsOf(pod))).to.deep.equal(["sh", "-c", script, ...Object.values(column(1))]);
  });

  it("expands $(VAR) in subPathExpr", async () => {
    const env = [...DEFINED, ...fromFields({ POD: "metadata.name" })];
    const volumeMounts = [
      { name: "data", mountPath: "/whole" },
      { name: "data", mountPath: "/part", subPathExpr: "$(POD)/n$(ONE)" },
    ];
    const commands = { file: "touch /part/file && find /whole -type f" };
    const { pod, seen } = await inspect(node, commands, { volumes: { data: {} }, container: { env, volumeMounts } });

    checkSeen(seen, { file: `/whole/${pod.name}/n1/file` });
  });

  it("leaves a dollar sign before a multi-byte character as it is", async () => {
    const price = async (value: string): Promise<string | undefined> =>
      (await environments(node, { container: { env: literals({ PRICE: value }) } })).seen.main?.PRICE;
    expect(await price("$e £5"), "a value with the two apart").to.equal("$e £5");

    check("the value", await price("$£5"), (it) => it.to.equal("$£5"));
  });
});
