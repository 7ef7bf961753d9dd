import { delimiter } from "node:path";
import { expect } from "chai";
import { debianMirror } from "../../../lib/providers/kind/engine/debian.js";
import { folderOfScripts } from "../../support/programs.js";

describe("the Debian mirror", () => {
  const { PATH, NODEPROOF_DEBIAN_MIRROR } = process.env;
  after(() => Object.assign(process.env, { PATH }, NODEPROOF_DEBIAN_MIRROR && { NODEPROOF_DEBIAN_MIRROR }));

  it("is the source that says it is Debian, whatever its URL and whichever come before it", async () => {
    const sources = [
      "https://engine.test/linux/debian/ Docker/Docker CE",
      "https://yarn.test/debian/ yarn/yarn-stable",
      "http://mirror.test/debian-security/ Debian/Debian-Security",
      "http://mirror.test/artifacts/main/ Debian/Debian",
    ];
    process.env.PATH = [folderOfScripts({ "apt-get": `echo '${sources.join("\n")}'` }), PATH].join(delimiter);
    delete process.env.NODEPROOF_DEBIAN_MIRROR;

    expect(await debianMirror()).to.equal("http://mirror.test/artifacts/main");
  });
});
