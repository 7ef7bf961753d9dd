import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { expect } from "chai";
import { explain, InputError } from "../../../lib/base/errors.js";
import { poll } from "../../../lib/base/poll.js";
import { identify, isAlive } from "../../../lib/base/process.js";
import { KubeApi } from "../../../lib/kube/api.js";
import { Connection } from "../../../lib/kube/connection.js";
import { loadKubeconfig } from "../../../lib/kube/kubeconfig.js";
import { runCli, startCli } from "../../support/cli.js";
import { answer, listen, refuse, writeKubeconfig } from "../../support/mock-api-server.js";
import { temporaryFolder } from "../../support/temporary.js";

describe("a kubeconfig", () => {
  const pki = temporaryFolder();
  const ca = join(pki, "issuer.crt");
  let server: { port: number; close: () => void };
  let address: string;

  before(async () => {
    const sign = (name: string, more: string) => {
      const command = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=${name} -keyout ${name}.key -out ${name}.crt${more}`;
      execFileSync("openssl", command.split(" "), { cwd: pki, stdio: "ignore" });
    };
    sign("root", "");
    sign("issuer", " -CA root.crt -CAkey root.key");
    sign("leaf", " -CA issuer.crt -CAkey issuer.key -addext subjectAltName=IP:127.0.0.1");
    sign("stranger", "");
    const [key, cert] = ["leaf.key", "leaf.crt"].map((name) => readFileSync(join(pki, name)));
    server = await listen(
      createServer({ key, cert }, ({ headersDistinct: headers }, response) =>
        headers.authorization?.[0] === "Bearer revoked" ? refuse(response, 401, "no") : answer(response, 200, headers),
      ),
    );
    address = `https://127.0.0.1:${server.port}`;
  });
  after(() => server.close());

  const write = (cluster: object, user?: object, folder = temporaryFolder()) =>
    writeKubeconfig(folder, { server: address, "certificate-authority": ca, ...cluster }, user);
  const headersBy = async (file: string) =>
    new KubeApi(await Connection.open({ file }), new AbortController().signal).get<Record<string, string[]>>("/");
  const failureOf = (file: string) => headersBy(file).then(() => "it worked", explain);
  const plugin = (script: string, more = {}) => ({
    exec: { apiVersion: "client.authentication.k8s.io/v1", command: "sh", args: ["-c", script], ...more },
  });
  const giving = (token: string) =>
    `echo '{"status":{"token":"${token}","expirationTimestamp":"2999-01-01T00:00:00Z"}}'`;

  it("trusts an intermediate authority alone, and no other for it", async () => {
    expect(await headersBy(write({}))).to.deep.include({ authorization: ["Bearer mock-token"] });
    expect(await failureOf(write({ "certificate-authority": join(pki, "stranger.crt") }))).to.include("certificate");
  });

  it("trusts the system's authorities where it names none, and only there", async () => {
    const before = process.env.SSL_CERT_FILE;
    process.env.SSL_CERT_FILE = ca;
    try {
      expect(await failureOf(write({ "certificate-authority": null }))).to.equal("it worked");
      expect(await failureOf(write({ "certificate-authority": join(pki, "stranger.crt") }))).to.include("certificate");
    } finally {
      if (before === undefined) delete process.env.SSL_CERT_FILE;
      else process.env.SSL_CERT_FILE = before;
    }
  });

  it("may end with a line of dashes", async () => {
    const file = write({});
    writeFileSync(file, `---\n${readFileSync(file, "utf8")}\n---\n`);
    expect(await failureOf(file)).to.equal("it worked");
  });

  it("names its user by the certificate, the token or the impersonation", async () => {
    const userOf = async (user: object) => {
      const file = write({}, user);
      await headersBy(file);
      return (await Connection.open({ file })).config.claimedUser;
    };
    const token = `e30.${Buffer.from('{"sub":"system:serviceaccount:a:b"}').toString("base64url")}.e30`;
    const pair = { "client-certificate": join(pki, "stranger.crt"), "client-key": join(pki, "stranger.key") };
    const users = await Promise.all([pair, { token }, { token, as: "ops" }, { token: "opaque" }].map(userOf));
    expect(users).to.eql(["stranger", "system:serviceaccount:a:b", "ops", "second"]);
  });

  it("reads yes as true, and a server with no scheme", async () => {
    const cluster = { server: `127.0.0.1:${server.port}`, "certificate-authority": null };
    expect(await failureOf(write({ ...cluster, "insecure-skip-tls-verify": "yes" }))).to.equal("it worked");
    expect(await failureOf(write({ ...cluster, server: address, "insecure-skip-tls-verify": "no" }))).to.include(
      "certificate",
    );
  });

  it("impersonates a user with groups, a uid and extras", async () => {
    const user = { as: "ops", "as-groups": ["a", "b"], "as-uid": 7, "as-user-extra": { "x.test/why": ["audit"] } };
    expect(await headersBy(write({}, user))).to.deep.include({
      "impersonate-user": ["ops"],
      "impersonate-group": ["a", "b"],
      "impersonate-uid": ["7"],
      "impersonate-extra-x.test%2fwhy": ["audit"],
    });
  });

  it("gives no credentials to plain HTTP beyond this machine", async () => {
    const { user, signIn } = await loadKubeconfig({ file: write({ server: "http://api.test" }) });
    expect([user.token, signIn]).to.eql([undefined, undefined]);
  });

  for (const kind of ["cluster", "context", "user"])
    it(`refuses two ${kind}s of the name that it needs, and not of another`, async () => {
      const doubled = (index: number) => {
        const file = write({});
        const config = JSON.parse(readFileSync(file, "utf8")) as Record<string, object[]>;
        config[`${kind}s`]!.push(config[`${kind}s`]![index]!);
        writeFileSync(file, JSON.stringify(config, null, 1));
        return failureOf(file);
      };
      expect(await doubled(1)).to.match(new RegExp(`more than one ${kind} named "second", on lines \\d+ and \\d+`));
      expect(await doubled(0)).to.equal("it worked");
    });

  const MISTAKES: [cluster: object, user: object, message: string][] = [
    [{ "certificate-authority": "absent.crt" }, {}, "certificate-authority that cannot be read"],
    [{ "certificate-authority": null, "certificate-authority-data": "AAAA" }, {}, "not PEM in base64"],
    [{ "certificate-authority-data": "AAAA" }, {}, "both certificate-authority and certificate-authority-data"],
    [{ "insecure-skip-tls-verify": true }, {}, "both a certificate authority and insecure"],
    [{ "insecure-skip-tls-verify": "maybe" }, {}, "insecure-skip-tls-verify: maybe"],
    [{ "proxy-url": "ftp://proxy.test" }, {}, "not the address of a proxy"],
    [{}, { "client-certificate": ca }, "no client-key"],
    [{}, { "client-certificate": ca, "client-key": join(pki, "leaf.key") }, "not that of its client certificate"],
    [{ "certificate-authority": null, "certificate-authority-data": "DATA+OMITTED" }, {}, "DATA+OMITTED in place"],
    [{}, { token: "REDACTED" }, "REDACTED in place of its token"],
    [{}, { "as-groups": ["a"] }, "but no user"],
    [{}, { "auth-provider": { name: "openstack" } }, "auth-provider openstack"],
  ];
  for (const [cluster, user, message] of MISTAKES)
    it(`is bad input with "${message}"`, async () => {
      const error = await loadKubeconfig({ file: write(cluster, user) }).catch((thrown: unknown) => thrown);
      expect(error).to.be.instanceOf(InputError).with.property("message").that.includes(message);
    });

  it("is one file, and not a list", async () => {
    const { exitCode, stderr } = await runCli(["verify", "--kubeconfig", `${write({})}:${write({})}`]);
    expect([exitCode, stderr.includes("takes one file")]).to.eql([2, true]);
  });

  it("says that an OIDC token has expired, and takes up the one that kubectl then saves", async () => {
    const folder = temporaryFolder();
    const token = (exp: number) => `e30.${Buffer.from(JSON.stringify({ exp })).toString("base64url")}.e30`;
    const save = (exp: number) =>
      write({}, { "auth-provider": { name: "oidc", config: { "id-token": token(exp) } } }, folder);
    expect(await failureOf(save(1e9))).to.match(/has expired, at 2001.*\nFix: Run `kubectl/);
    expect(await headersBy(save(9e9))).to.deep.include({ authorization: [`Bearer ${token(9e9)}`] });
  });

  describe("with a credential plugin", () => {
    it("tells it the cluster's authority and its own config", async () => {
      const info = join(temporaryFolder(), "info");
      const extensions = [{ name: "client.authentication.k8s.io/exec", extension: { team: "red" } }];
      const user = plugin(`printf %s "$KUBERNETES_EXEC_INFO" >${info}; ${giving("fine")}`, {
        provideClusterInfo: true,
      });
      await headersBy(write({ extensions }, user));
      expect(JSON.parse(readFileSync(info, "utf8")))
        .to.have.nested.property("spec.cluster")
        .that.eql({
          server: address,
          "certificate-authority-data": readFileSync(ca, "base64"),
          config: { team: "red" },
        });
    });

    it("asks it once for a token whose expiry was never set", async () => {
      const calls = join(temporaryFolder(), "calls");
      const file = write({}, plugin(`echo >>${calls}; ${giving("t").replace("2999", "0001")}`));
      await headersBy(file);
      await headersBy(file);
      expect(readFileSync(calls, "utf8")).to.equal("\n");
    });

    it("asks it again when the server refuses a token that has not expired", async () => {
      const script = `mkdir ${temporaryFolder()}/asked 2>/dev/null && ${giving("revoked")} || ${giving("renewed")}`;
      expect(await headersBy(write({}, plugin(script)))).to.deep.include({ authorization: ["Bearer renewed"] });
    });

    it("quotes all its words, gives the hint if it is missing, and never quotes its output", async () => {
      expect(await failureOf(write({}, plugin("echo first >&2; echo second >&2; exit 4")))).to.match(
        /exit code 4.*first.*second/s,
      );
      const absent = plugin("", { command: "absent-plugin", installHint: "Ask the team." });
      expect(await failureOf(write({}, absent))).to.match(/absent-plugin is not installed\nFix: Ask the team/);
      expect(await failureOf(write({}, plugin("echo hunter2"))))
        .to.include("no ExecCredential")
        .and.not.include("hunter2");
    });

    for (const ending of ["it waits too long", "nodeproof is killed"])
      it(`ends it when ${ending}`, async () => {
        const file = join(temporaryFolder(), "pid");
        const user = plugin(
          `trap '' TERM; echo type 1234 >&2; echo $$ >${file}.new; mv ${file}.new ${file}; exec sleep 100`,
        );
        const isKilled = ending.includes("killed");
        const args = ["--timeout-scale", isKilled ? "1" : "0.2", "--report-dir", temporaryFolder()];
        const started = startCli(["verify", "--kubeconfig", write({}, user), ...args]);
        await started.until("the plugin runs", () => existsSync(file));
        const process = identify(Number(readFileSync(file, "utf8")));
        if (isKilled) started.kill("SIGKILL");
        const { exitCode, stderr } = await started.ended;
        if (!isKilled) expect([exitCode, /was ended.*type 1234/s.test(stderr)], stderr).to.eql([3, true]);
        await poll(() => expect(isAlive(process), "the plugin is alive").to.equal(false), { patience: 10 });
      });
  });
});
