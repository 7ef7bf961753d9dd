import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "chai";
import { readRuntimeFolder } from "../../../lib/providers/kind/image/runtime-folder.js";
import { librariesFor, readLinkage } from "../../../lib/providers/kind/image/runtime-trial.js";
import { temporaryFolder } from "../../support/temporary.js";

function folderOf(files: Record<string, string>): string {
  const folder = temporaryFolder();
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content, { mode: path.endsWith(".md") ? 0o644 : 0o755 });
  }
  return folder;
}

describe("the folder of --runtime", () => {
  it("gives the programs and the libraries of an unpacked package, and names the programs that it leaves out", async () => {
    const library = "usr/lib/x86_64-linux-gnu/libseccomp.so.2";
    const folder = folderOf({ "usr/bin/crun": "", "usr/bin/youki": "", "README.md": "", [`${library}.6.0`]: "" });
    symlinkSync("libseccomp.so.2.6.0", join(folder, library));
    symlinkSync(process.execPath, join(folder, "usr/lib/libforeign.so.1"));
    const { programs, libraries, leftOut } = await readRuntimeFolder(folder);

    expect(programs).to.have.keys("crun");
    expect(libraries).to.have.keys("libseccomp.so.2", "libseccomp.so.2.6.0");
    expect(leftOut).to.eql(["usr/bin/youki"]);
  });

  it("takes the single files that runc and crun are released as", async () => {
    const folder = folderOf({ "runc.amd64": "", "runc.amd64.asc": "", "crun-1.28-linux-amd64": "" });

    expect((await readRuntimeFolder(folder)).programs).to.have.keys("runc", "crun");
  });

  it("has another hash when only a library differs", async () => {
    const hashOf = async (library: string) =>
      (await readRuntimeFolder(folderOf({ runc: "same", "lib/libseccomp.so.2": library }))).sha256;

    expect(await hashOf("one")).to.equal(await hashOf("one"));
    expect(await hashOf("one")).to.not.equal(await hashOf("other"));
  });

  it("is refused with two different copies of a program", async () => {
    const error = await readRuntimeFolder(folderOf({ "runc.amd64": "a", "bin/runc": "b" })).catch((it: Error) => it);

    expect((error as Error).message).to.include("different copies of runc");
  });
});

describe("the libraries of a runtime", () => {
  const LOADS = "\tlibcap.so.2 => /lib/libcap.so.2 (0x01)\n\tlibc.so.6 => /lib/libc.so.6 (0x02)\n";
  const TOO_OLD = "/bin/crun: /lib/libc.so.6: version `GLIBC_2.38' not found (required by /bin/crun)\n";
  const OFFERED = { "libcap.so.2": "", "libunused.so.1": "", "libc.so.6": "", "ld-linux-x86-64.so.2": "" };

  it("are missed by name when they are absent or too old", () => {
    expect(readLinkage(`${TOO_OLD}${TOO_OLD}\tlibyajl.so.2 => not found\n${LOADS}`).lacks).to.eql([
      "libyajl.so.2",
      "libc.so.6 with GLIBC_2.38",
    ]);
    expect(readLinkage("\tnot a dynamic executable\n")).to.eql({ loads: [], lacks: [] });
  });

  it("are taken if a program loads them, and glibc, whole, only where the node's is too old", () => {
    expect(librariesFor(readLinkage(LOADS), OFFERED)).to.eql(["libcap.so.2"]);
    expect(librariesFor(readLinkage(TOO_OLD + LOADS), OFFERED)).to.eql([
      "libcap.so.2",
      "libc.so.6",
      "ld-linux-x86-64.so.2",
    ]);
  });
});
