import { checkEach, check, expect, pods, requiring, useNode, type Container } from "nodeproof";
import { EVERY_KIND } from "../support/container-kinds.js";
import { checkByContainer, checkSeen, inspect, readingScript, readingsOf } from "../support/inspect.js";
import { CONFORMANCE, RUNTIME } from "../support/labels.js";
import { loadImages } from "../support/own-images.js";
import { argumentsIn, PROCESS } from "./support/process.js";

const SCRIPT = readingScript(PROCESS);
const WORDS = ["sh", "-c", SCRIPT, "last"];

const OVERRIDES: Record<string, Pick<Container, "command" | "args">> = {
  "runs args in place of the image's arguments": { command: undefined, args: WORDS },
  "runs command without the image's arguments": { command: WORDS },
  "runs command followed by args": { command: WORDS.slice(0, 2), args: WORDS.slice(2) },
};

const AWKWARD = [
  "",
  " two  words ",
  "line\nbreak",
  `"'\\`,
  "*",
  "a;b|c&",
  "--flag=$HOME",
  "日本語 🙂",
  "x".repeat(20_000),
];

describe("Containers", () => {
  const node = useNode({ ...RUNTIME, access: "pods" });

  requiring(CONFORMANCE).it("runs the image's own command when it is given neither command nor args", async () => {
    // That is a shell, which lives as long as its input is open.
    const pod = await node.run(pods.script("", { container: { command: undefined, stdin: true } }));

    expect(await pod.sh("tr '\\0' '|' </proc/1/cmdline"), "its command line").to.match(/^(\/bin\/)?sh\|$/);
  });

  for (const [title, container] of Object.entries(OVERRIDES)) {
    requiring(CONFORMANCE).it(title, async () => {
      const pod = await node.submit(pods.script("", { container }));

      expect(argumentsIn(await readingsOf(pod)), "its command line").to.deep.equal(WORDS);
    });
  }

  requiring({ ...CONFORMANCE, access: "exclusive" }).it(
    "keeps the entrypoint, arguments, variables and folder of an image, but for those that a container replaces",
    async () => {
      const Entrypoint = ["sh", "-c", readingScript({ ...PROCESS, folder: "pwd", variables: 'echo "$ONE $TWO"' })];
      const config = { Entrypoint, Cmd: ["of-image"], Env: ["ONE=1", "TWO=2"], WorkingDir: "/etc" };
      const { image } = await loadImages(node, { image: config });
      const command = [...Entrypoint, "command"];
      const rows: Record<string, [Partial<Container>, string[]]> = {
        neither: [{}, ["of-image"]],
        args: [{ args: ["args"], env: [{ name: "TWO", value: "own" }], workingDir: "/bin" }, ["args"]],
        command: [{ command }, ["command"]],
        both: [{ command, args: ["args"] }, ["command", "args"]],
      };
      const containers = Object.entries(rows).map(([name, [fields]]) =>
        pods.container(name, { image, command: undefined, ...fields }),
      );
      const pod = await node.submit(pods.idle({ spec: { containers } }));

      for (const [name, [, words]] of Object.entries(rows)) {
        const readings = await readingsOf(pod, name);
        const own = name === "args" ? { folder: "/bin", variables: "1 own" } : { folder: "/etc", variables: "1 2" };
        expect(argumentsIn(readings), `the command line of ${name}`).to.deep.equal([...Entrypoint, ...words]);
        checkSeen({ [name]: readings }, own);
      }
    },
  );

  it("passes awkward args and workingDir unchanged to every kind of container", async () => {
    const workingDir = "/tmp/not yet/créé";
    const container = { args: AWKWARD, workingDir };
    const { seen } = await inspect(node, { ...PROCESS, folder: "pwd" }, { kinds: EVERY_KIND, container });

    checkSeen(seen, { folder: workingDir });
    checkEach(Object.entries(seen), ([name, readings]) =>
      check(`the args of ${name}`, argumentsIn(readings).slice(3), (it) => it.to.deep.equal(AWKWARD)),
    );
  });

  it("gives a container an open input or a terminal only when it asks with stdin or tty", async () => {
    // An input that is closed is so from the start, and the time-out is only for the one that is open.
    const commands = {
      input: "exec 2>/dev/null; timeout 3 cat && echo ended || echo open",
      terminal: "[ -t 0 ] && echo yes || echo no",
    };
    const { seen } = await inspect(node, commands, {
      others: { input: { stdin: true }, tty: { stdin: true, tty: true } },
    });

    checkByContainer(seen, {
      main: { input: "ended", terminal: "no" },
      input: { input: "open", terminal: "no" },
      tty: { input: "open", terminal: "yes" },
    });
  });
});
