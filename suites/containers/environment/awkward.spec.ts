import { requiring, useNode } from "nodeproof";
import { checkSeen, inspect } from "../../support/inspect.js";
import { environments, literals } from "../support/process.js";
import { CONFIG_MAP, SECRET } from "../support/sources.js";
import { untilWarning } from "../../support/starts.js";

const VALUES = {
  EMPTY: "",
  SPACES: "  a  b\t ",
  LINES: "\nuno\r\ndos\n",
  EQUALS: "=a=b=",
  QUOTES: `"'\`\\n %s`,
  CONTROL: "\x01\x1b[0m\x7f",
  UNICODE: "é 日本語 🙂 \u2028",
  // The kernel takes at most 128 KiB for one variable.
  LONG: Array.from({ length: 20_000 }, (_, index) => index).join(""),
};

const NAMES = { "1st": "a", "two words": "b", "Logging:Level": "c", "~!@#%^&*()[]{}<>/?": "d" };

function prefixed(prefix: string, values: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [prefix + name, value]));
}

describe("Containers", () => {
  const node = useNode({ access: "pods" });

  it("passes awkward values of variables unchanged, from the pod, a ConfigMap and a Secret", async () => {
    const envFrom = [
      CONFIG_MAP.whole({ name: await CONFIG_MAP.create(node, VALUES) }, "MAP_"),
      SECRET.whole({ name: await SECRET.create(node, VALUES) }, "SECRET_"),
    ];
    const { seen } = await environments(node, { container: { env: literals(VALUES), envFrom } });

    checkSeen(seen, { ...VALUES, ...prefixed("MAP_", VALUES), ...prefixed("SECRET_", VALUES) });
  });

  it("starts a container with a variable from a Secret that is not UTF-8", async () => {
    const name = await SECRET.create(node, { text: "é!", binary: Buffer.of(0x41, 0xff, 0xfe, 0x80, 0x42) });
    const bytesOf = (key: string): ReturnType<typeof inspect> =>
      inspect(
        node,
        { bytes: 'printf %s "$VALUE" | od -An -tx1 | tr -d " "' },
        { container: { env: [SECRET.key("VALUE", { name, key })] } },
      );
    checkSeen({ control: (await bytesOf("text")).main }, { bytes: "c3a921" });

    // JSON carries the value on to the OCI runtime, so the bytes that are no UTF-8 may arrive as U+FFFD.
    checkSeen((await bytesOf("binary")).seen, { bytes: /^41(fffe80|(efbfbd){3})42$/ });
  });

  requiring({ versions: ">=1.32", labels: ["RelaxedEnvironmentVariableValidation"] }).it(
    "allows any printable ASCII but = in the name of a variable",
    async () => {
      const name = await CONFIG_MAP.create(node, { "2nd": "e" });
      const envFrom = [CONFIG_MAP.whole({ name }), CONFIG_MAP.whole({ name }, "a prefix:")];
      const env = literals({ ...NAMES, EXPANDED: "$(1st)$(two words)" });
      const { seen } = await environments(node, { container: { env, envFrom } });

      checkSeen(seen, { ...NAMES, EXPANDED: "ab", "2nd": "e", "a prefix:2nd": "e" });
    },
  );

  requiring({ versions: "<1.30" }).it("skips a key that is no valid name of a variable, with a warning", async () => {
    const name = await CONFIG_MAP.create(node, { "2nd": "a", VALID: "b" });
    const { pod, seen } = await environments(node, { container: { envFrom: [CONFIG_MAP.whole({ name })] } });

    checkSeen(seen, { "2nd": undefined, VALID: "b" });
    await untilWarning(pod, "InvalidEnvironmentVariableNames", /2nd/);
  });
});
