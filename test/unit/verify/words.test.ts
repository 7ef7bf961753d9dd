import { expect } from "chai";
import fc from "fast-check";
import { KubernetesVersion } from "../../../lib/model/version.js";
import { complaintsIn } from "../../../lib/commands/verify/dropped.js";
import { refusalIn } from "../../../lib/commands/verify/judge/words.js";
import { prove } from "../../../lib/commands/verify/proof.js";
import { check, KUBELET } from "./support.js";

const klog = (level: string, text: string): string => `${level}0102 03:04:05.678901      42 server.go:7] ${text}\n`;
const failed = (error: string): string => klog("E", `"command failed" err=${JSON.stringify(error)}`);

describe("the last words of a program", () => {
  const refusals = {
    "structured logs": klog("E", '"Harmless" err="other"') + failed('unknown "a"'),
    "JSON logs": `{"ts":1,"msg":"command failed","err":"unknown \\"a\\""}`,
    "a dump of the configuration": failed('unknown "a", path: &TypeMeta{Kind:,}'),
    "stacks after a fatal line": `${klog("F", 'unknown "a"')}goroutine 1 [running]:\nmain.main()`,
    "a usage text": 'Error: unknown "a"\nUsage:\n  program [flags]',
    "a usage text before it": `Usage:\n  program [flags]\n${klog("F", 'unknown "a"')}`,
    "kubeadm's advice": `${klog("W", "old API")}unknown "a"\nTo see the stack trace of this error execute with --v=5 or higher`,
  };
  for (const [name, output] of Object.entries(refusals)) {
    it(`are found among ${name}`, () => expect(refusalIn({ exitCode: 1, output })).to.equal('unknown "a"'));
  }

  it("are no refusal after a lack of the container's, a crash or a time-out", () => {
    expect(refusalIn({ exitCode: 1, output: failed("open /etc/a: no such file or directory") })).to.equal(undefined);
    expect(refusalIn({ exitCode: 2, output: "panic: nil pointer\n\ngoroutine 1 [running]:" })).to.equal(undefined);
    expect(refusalIn({ exitCode: 137, output: failed("anything") })).to.equal(undefined);
  });

  it("are one line, whatever was printed", () => {
    const line = fc.oneof(
      fc.string(),
      fc.string().map(failed),
      fc.string().map((text) => `error: ${text}`),
    );
    fc.assert(
      fc.property(fc.array(line), (lines) => {
        expect(refusalIn({ exitCode: 1, output: lines.join("\n") }) ?? "none").to.match(/^\S.*$/);
      }),
      { seed: 4, numRuns: 200 },
    );
  });
});

describe("a value that /configz shows", () => {
  const effective = { clusterDNS: ["10.0.0.1", "other"] };
  const [setting] = check(`${KUBELET}clusterDNS: [10.0.0.1, other]`).plan.nodes[0]!.settings;
  const stateAfter = (journal: string): string => {
    const rest = { flags: new Map(), labels: {}, overrides: new Map(), artifacts: [] };
    const version = KubernetesVersion.of("1.34.3");
    return prove(setting!, { ...rest, version, effective, file: effective, complaints: complaintsIn(journal) }).state;
  };

  it("is not proven when the kubelet logs it as invalid", () => {
    expect(stateAfter(klog("I", '"Invalid clusterDNS IP" IP="other"'))).to.equal("differs");
    expect(stateAfter(klog("W", "Invalid clusterDNS ip '\"other\"'"))).to.equal("differs");
    expect(stateAfter('{"ts":1,"msg":"Invalid clusterDNS IP","IP":"other"}')).to.equal("differs");
  });

  it("is proven when the log complains of something else", () => {
    expect(stateAfter(klog("I", '"Invalid clusterDNS IP" IP="another"'))).to.equal("applied");
    expect(stateAfter(klog("I", '"Ignoring a pod" config="clusterDNS: other"'))).to.equal("applied");
  });
});
