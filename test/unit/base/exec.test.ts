import { expect } from "chai";
import { exec, tryExec } from "../../../lib/base/exec.js";
import { poll } from "../../../lib/base/poll.js";
import { identify, isAlive, type ProcessIdentity } from "../../../lib/base/process.js";

describe("running a program", () => {
  it("passes arguments as they are, with no shell", async () => {
    expect(await exec("printf", ["%s", "$(id); `id` *"])).to.equal("$(id); `id` *");
  });

  it("quotes a program that fails", async () => {
    expect(await exec("sh", ["-c", "echo broken >&2; exit 3"]).catch(String)).to.match(/failed: broken$/);
  });

  it("reports a program that is missing or silent without throwing", async () => {
    expect(await tryExec("no-such-program", [])).to.include({ exitCode: -1 });
    expect((await tryExec("sleep", ["60"], { patience: 0.05 })).stderr).to.equal("no answer within 0.05 s");
  });

  it("ends the program's children too on an abort", async () => {
    const controller = new AbortController();
    let child: ProcessIdentity | undefined;
    const onOutput = (text: string) => {
      child = identify(Number(text));
      controller.abort(new Error("stopped"));
    };

    const ended = await tryExec("sh", ["-c", "sleep 60 & echo $!; wait"], {
      signal: controller.signal,
      onOutput,
    }).catch(String);
    expect(ended).to.equal("Error: stopped");
    await poll(() => expect(isAlive(child!)).to.equal(false), { patience: 10 });
  });
});
