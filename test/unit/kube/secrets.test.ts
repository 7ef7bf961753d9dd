import { inspect } from "node:util";
import { expect } from "chai";
import fc from "fast-check";
import { redact, rememberSecret } from "../../../lib/base/redact.js";
import { rememberHeaders, rememberSecretObject } from "../../../lib/kube/secrets.js";

const base64 = (text: string) => Buffer.from(text).toString("base64");

describe("secrets in a report", () => {
  it("are removed as they are, quoted, cut short and in base64", () => {
    fc.assert(
      fc.property(fc.stringMatching(/^QZ[A-Z"\\$.*(+]{14,40}QZ$/), (secret) => {
        rememberSecret(secret);
        for (const form of [secret, JSON.stringify(secret).slice(1, -1), secret.slice(0, 14), base64(secret)])
          expect(redact(`saw <${form}> here`)).to.equal("saw <[redacted]> here");
      }),
      { seed: 1, numRuns: 30 },
    );
  });

  it("are learnt from Secrets, line by line, and from a kubelet's headers", () => {
    rememberSecretObject({ items: [{ data: { file: base64("quince-one\nquince-two") }, stringData: { pin: "q7z" } }] });
    rememberHeaders({ staticPodURLHeader: { Key: ["quince-3"] } }, ["--manifest-url-header=a:quince-4,b:quince-5"]);
    expect(redact("quince-two quince-3 quince-4 quince-5 q7z aq7z")).to.equal(`${"[redacted] ".repeat(5)}aq7z`);
  });

  it("include a pod's variables, however a kubelet or Node prints them", () => {
    const env = [{ name: "A", value: 'plum, "plum"' }];
    for (const line of [
      "&Container{Env:[]EnvVar{EnvVar{Name:A,Value:plum, plum,ValueFrom:nil,},},Resources:",
      "{Name:main Env:[{Name:A Value:plum plum ValueFrom:nil}] Resources:{",
      "{Name:main Env:[{A plum nil} {B plum nil}] Resources:{",
      JSON.stringify({ env }),
      JSON.stringify(JSON.stringify({ env })),
      inspect({ env }),
    ])
      expect(redact(line)).to.not.include("plum");
  });
});

describe("a Secret that holds a switch", () => {
  it("leaves the evidence's JSON whole", () => {
    rememberSecretObject({ stringData: { "usage-bootstrap-authentication": "true", "token-secret": "k3j4h5g6" } });

    expect(JSON.parse(redact('{"ready":true,"said":"k3j4h5g6"}'))).to.eql({ ready: true, said: "[redacted]" });
  });
});
