import { present, type TestNode, type Witness } from "nodeproof";

/** Moments of a witness, in seconds of the node's uptime. */
export interface Timeline {
  signalled: number;
  lastAlive: number;
}

export function recordFolder({ manifest }: Witness): string {
  return present(manifest.spec?.volumes?.find(({ name }) => name === "record")?.hostPath?.path, "the witness's folder");
}

export async function timelineOf(node: TestNode, witness: Witness): Promise<Timeline> {
  const lines = (await node.readFile(`${recordFolder(witness)}/log`)).split("\n");
  const timeOf = (line: string | undefined, what: string): number => Number(present(line, what).split(" ")[1]);
  return {
    signalled: timeOf(
      lines.find((line) => line.startsWith("term")),
      "the witness's SIGTERM",
    ),
    lastAlive: timeOf(lines.at(-1), "the witness's record"),
  };
}
