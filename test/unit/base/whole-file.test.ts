import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { errorCode } from "../../../lib/base/errors.js";
import { replaceFile, replaceFileSync } from "../../../lib/base/whole-file.js";
import { temporaryFolder } from "../../support/temporary.js";

describe("replacing a file", () => {
  it("leaves it as it was on a full disk, and no draft", async () => {
    const folder = temporaryFolder();
    const file = join(folder, "record.json");
    replaceFileSync(file, "first");
    await replaceFile(file, "second");
    symlinkSync("/dev/full", join(folder, ".record.json.draft"));

    expect(await replaceFile(file, "third").catch(errorCode)).to.equal("ENOSPC");
    expect(readFileSync(file, "utf8")).to.equal("second");
    expect(readdirSync(folder)).to.eql(["record.json"]);
  });
});
