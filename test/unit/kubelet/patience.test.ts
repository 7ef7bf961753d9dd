import { expect } from "chai";
import type { ContainerRuntimeClient } from "testcontainers";
import { exec } from "../../../lib/base/exec.js";
import { Unanswered } from "../../../lib/kube/api-error.js";
import { patiently } from "../../../lib/kubelet/patience.js";
import { isEngineSilent, isKillStuck } from "../../../lib/providers/kind/engine/engine.js";
import { NodeContainer } from "../../../lib/providers/kind/node/node-container.js";

const coded = (code: string) => Object.assign(new Error(""), { code });

async function isRepeated(fail: () => Promise<unknown>) {
  let attempts = 0;
  await patiently(async () => attempts++ > 0 || fail()).catch(() => undefined);
  return attempts > 1;
}

function onNode(error: Error) {
  const container = { getById: () => ({}), exec: () => Promise.reject(error) };
  const client = { container } as unknown as ContainerRuntimeClient;
  return () => new NodeContainer(client, "worker", new AbortController().signal).exec(["true"]);
}

describe("a patient step", () => {
  it("is given up when the node, the engine or the API server is gone", async () => {
    expect(await isRepeated(onNode(new Error("container 12ab is not running")))).to.equal(false);
    expect(await isRepeated(onNode(coded("ENOENT")))).to.equal(false);
    expect(await isRepeated(() => Promise.reject(new Unanswered("GET / failed", coded("ECONNREFUSED"))))).to.equal(
      false,
    );
  });

  it("is repeated on a paused node, and whatever words another error has", async () => {
    expect(await isRepeated(onNode(new Error("container 12ab is paused")))).to.equal(true);
    expect(await isRepeated(() => Promise.reject(new Error("the pod is not running")))).to.equal(true);
  });
});

describe("a failed command of the engine", () => {
  const verdicts = (script: string, patience = 30) =>
    exec("sh", ["-c", script], { patience }).catch((error) => [isEngineSilent(error), isKillStuck(error)]);

  it("is told by its time-out or by the engine's words, and not by its arguments", async () => {
    expect(await verdicts("sleep 60", 0.05)).to.eql([true, true]);
    expect(await verdicts("echo Cannot connect to the Docker daemon >&2; exit 1")).to.eql([true, false]);
    expect(await verdicts("echo did not receive an exit event >&2; exit 1")).to.eql([false, true]);
    expect(await verdicts(": no answer within; exit 1")).to.eql([false, false]);
  });
});
