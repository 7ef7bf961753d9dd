import {
  check,
  checkEach,
  eventually,
  expect,
  OUTLIVE_START,
  pods,
  present,
  type Container,
  type Pod,
  type PodOptions,
  type TestNode,
  type TestPod,
} from "nodeproof";
import { addEphemeral, idleContainer, kindsOn, type Kind } from "./container-kinds.js";
import { STARTED, startOf } from "./starts.js";

/** Shell commands, or what they printed, by name. */
export type Readings = Record<string, string>;

/** The readings of each container, by its name. */
export type Seen = Record<string, Readings>;

export interface Inspection extends PodOptions {
  /** The kinds of container that take the readings, each with the fields of `container`. Only "main" by default. */
  kinds?: Kind[];
  /** More app containers, with their fields over those of `container`. */
  others?: Record<string, Partial<Container>>;
  /** A script that each container runs before its readings. */
  first?: string;
  metadata?: Pod["metadata"];
  restricted?: boolean;
}

const END = "--- end\n";

/** A script that logs the output of each command under its name. */
export function readingScript(commands: Readings): string {
  const sections = Object.entries(commands).map(([name, command]) => `echo "--- ${name}"; ( ${command} ) 2>&1; echo`);
  return [...sections, `echo '${END.trim()}'`, OUTLIVE_START].join("\n");
}

/** Waits until the current instance of a container has run its `readingScript`. */
export async function readingsOf(pod: TestPod, container = "main"): Promise<Readings> {
  check(`the start of ${container}`, await startOf(pod, container), (it) => it.to.equal(STARTED));
  const log = await eventually(`container ${container} has logged its readings`, async () => {
    // A terminal ends its lines with a carriage return.
    const text = (await pod.logs(container)).replaceAll("\r\n", "\n");
    expect(text, "its log").to.include(END);
    return text.slice(0, text.lastIndexOf(END));
  });
  const sections = log.split(/^--- /m).slice(1);
  return Object.fromEntries(
    sections.map((text) => [text.split("\n", 1)[0] ?? "", text.replace(/^.*\n/, "").trimEnd()]),
  );
}

/** Runs the commands in each container of a new pod, which then goes on running. */
export async function inspect(
  node: TestNode,
  commands: Readings,
  { kinds: wanted = ["main"], others = {}, first = "", metadata, restricted, ...options }: Inspection = {},
): Promise<{ pod: TestPod; seen: Seen; main: Readings }> {
  const kinds = kindsOn(node, wanted);
  const script = `${first}\n${readingScript(commands)}`;
  const manifest = pods.idle({ first: script, ...options });
  const spec = present(manifest.spec, "the pod's spec");
  const { volumeMounts, resources } = present(spec.containers[0], "the app container");
  const fields = { volumeMounts, resources, ...options.container };
  spec.initContainers = [
    ...(spec.initContainers ?? []),
    ...(kinds.includes("init") ? [pods.container("init", { script, ...fields })] : []),
    ...(kinds.includes("sidecar") ? [idleContainer("sidecar", script, { ...fields, restartPolicy: "Always" })] : []),
  ];
  spec.containers.push(
    ...Object.entries(others).map(([name, own]) => idleContainer(name, script, { ...fields, ...own })),
  );
  const pod = await node.submit({ ...manifest, metadata: metadata ?? manifest.metadata }, { restricted });

  const seen: Seen = {};
  for (const name of [...kinds, ...Object.keys(others)]) {
    if (name === "ephemeral")
      await addEphemeral(node, pod, idleContainer(name, script, { ...fields, resources: undefined }), { restricted });
    seen[name] = await readingsOf(pod, name);
  }
  return { pod, seen, main: present(seen.main, "the app container's readings") };
}

type Expected = Record<string, string | RegExp | undefined>;

/** Checks these readings, in each container that has its own expectations. */
export function checkByContainer(seen: Seen, expected: Record<string, Expected>): void {
  checkEach(Object.entries(expected), ([container, values]) => {
    const readings = present(seen[container], `the readings of ${container}`);
    checkEach(Object.entries(values), ([name, value]) =>
      check(`${name} in ${container}`, readings[name], (it) =>
        value instanceof RegExp ? it.to.match(value) : it.to.equal(value),
      ),
    );
  });
}

/** Checks these readings in every container. */
export function checkSeen(seen: Seen, expected: Expected): void {
  checkByContainer(seen, Object.fromEntries(Object.keys(seen).map((container) => [container, expected])));
}

/** Derives other readings from each container's. */
export function mapSeen(seen: Seen, derive: (readings: Readings) => Readings): Seen {
  return Object.fromEntries(Object.entries(seen).map(([container, readings]) => [container, derive(readings)]));
}
