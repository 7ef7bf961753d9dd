import { eventually, expect, type TestNode } from "nodeproof";

interface Watch {
  /** A command that prints what is left. It reads `args` as $1 and so on. */
  list: string;
  args: string[];
  everySeconds: number;
  within: number;
}

/**
 * Waits until a command on the node prints nothing, and returns the node's time. The next pass of a collector may be
 * minutes away, so it looks several times in each call: a look costs far less than a call does.
 */
export function untilNoneLeft(
  node: TestNode,
  what: string,
  { list, args, everySeconds, within }: Watch,
): Promise<number> {
  const script = `
    for look in 1 2 3 4; do
      left=$(${list})
      [ -n "$left" ] || break
      sleep ${everySeconds}
    done
    date +%s.%3N; echo "$left"`;
  const isEmpty = async (): Promise<number> => {
    const [time, ...left] = (await node.sh(script, ...args)).split("\n");
    expect(left.join(), "what is left").to.equal("");
    return Number(time);
  };
  return eventually(what, isEmpty, { within });
}
