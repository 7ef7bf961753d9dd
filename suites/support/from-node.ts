import { eventually, expect, type TestPod } from "nodeproof";

/** Tells a container to go on with neither the kubelet nor the runtime, and waits until it has exited. */
export async function endFromNode({ journal }: TestPod, name: string): Promise<void> {
  await journal.tellFromNode(name);
  await eventually(`${name} has exited`, async () =>
    expect((await journal.readFromNode()).count(`${name} exits`), "its exits").to.be.above(0),
  );
}
