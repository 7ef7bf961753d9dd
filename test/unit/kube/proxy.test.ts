import { expect } from "chai";
import fc from "fast-check";
import { InputError } from "../../../lib/base/errors.js";
import { proxyFromVariables } from "../../../lib/kube/proxy.js";

describe("the proxy variables", () => {
  const proxyOf = (server: string, variables: Record<string, string>) =>
    proxyFromVariables(new URL(server), variables)?.href;
  const isExempt = (server: string, NO_PROXY: string) => !proxyOf(server, { HTTPS_PROXY: "proxy.test", NO_PROXY });

  it("takes the variable of the server's scheme, upper case first, and never ALL_PROXY", () => {
    const variables = { HTTPS_PROXY: "upper.test:3128", https_proxy: "lower.test", http_proxy: "socks5://plain.test" };
    expect(proxyOf("https://api.test", variables)).to.equal("http://upper.test:3128/");
    expect(proxyOf("http://api.test", variables)).to.equal("socks5h://plain.test");
    expect(proxyOf("https://api.test", { ALL_PROXY: "all.test", HTTP_PROXY: "plain.test" })).to.equal(undefined);
  });

  const EXEMPTIONS: [server: string, noProxy: string, isExempt: boolean][] = [
    ["https://192.0.2.7:6443", "other.test, 192.0.2.0/24", true],
    ["https://192.0.2.200", "192.0.2.0/25", false],
    ["https://192.0.2.7", "2.7", false],
    ["https://192.0.2.7:6443", "192.0.2.7:6443", true],
    ["https://192.0.2.7", "192.0.2.7:6443", false],
    ["https://[2001:db8::7]:6443", "2001:db8::/32", true],
    ["https://[2001:db8::7]", "[2001:db8:0::7]:443", true],
    ["https://api.corp.test", "CORP.test", true],
    ["https://corp.test", ".corp.test", false],
    ["https://api.corp.test", "*.corp.test", true],
    ["https://mycorp.test", "corp.test", false],
    ["https://api.test", "a.test,*", true],
    ["https://127.3.2.1", "", true],
    ["https://[::1]", "", true],
  ];
  for (const [server, noProxy, expected] of EXEMPTIONS)
    it(`${expected ? "exempts" : "does not exempt"} ${server} under NO_PROXY=${noProxy}`, () =>
      expect(isExempt(server, noProxy)).to.equal(expected));

  it("names a variable that holds no address, and lets no entry of NO_PROXY spoil another", () => {
    expect(() => proxyOf("https://api.test", { https_proxy: "ftp://x" })).to.throw(InputError, "https_proxy");
    const junk = fc.string({ unit: fc.constantFrom(..."0129af.:/[]* ") });
    const property = fc.property(junk, (entry) => isExempt("https://192.0.2.7", `${entry},192.0.2.0/24`));
    fc.assert(property, { seed: 1 });
  });
});
