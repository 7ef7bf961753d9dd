import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "chai";
import { InputError } from "../../../lib/base/errors.js";
import { readAcceptances } from "../../../lib/commands/qualify/accept.js";
import { readContractFile } from "../../../lib/sdk/checks/contract-file.js";

const readers: Record<string, [read: (file: string) => Promise<unknown>, text: string]> = {
  "accepted changes": [readAcceptances, "- change: field a\n  reason: caf\u00e9\n"],
  "a contract": [
    async (file) => readContractFile(await Promise.resolve(file)),
    "caf\u00e9:\n  - {name: a, type: gauge}\n",
  ],
};

for (const [name, [read, text]] of Object.entries(readers)) {
  describe(`a file of ${name}`, () => {
    let folder: string;
    before(async () => (folder = await mkdtemp(join(tmpdir(), "nodeproof-test-"))));
    after(() => rm(folder, { recursive: true }));

    async function readBack(content: string | Buffer): Promise<unknown> {
      await writeFile(join(folder, "file"), content);
      return read(join(folder, "file")).catch((error: unknown) => error);
    }

    it("reads the same as Windows saves it", async () => {
      const clean = await readBack(text);
      expect(JSON.stringify(clean)).to.include("caf\u00e9");
      const marked = `\uFEFF${text.replaceAll("\n", "\r\n")}`;
      expect(await readBack(marked)).to.deep.equal(clean);
      expect(await readBack(Buffer.from(marked, "utf16le"))).to.deep.equal(clean);
    });

    const refused: [cause: string, content: string | Buffer][] = [
      ["not valid UTF-8", Buffer.from(text, "latin1")],
      ["a Markdown code fence", `\`\`\`\n${text}\`\`\``],
      ["a tab", text.replace("\n  ", "\n\t")],
      ["a second document", `${text}---\n${text}`],
    ];
    for (const [cause, content] of refused) {
      it(`is refused for ${cause}`, async () => {
        expect(await readBack(content))
          .to.be.instanceOf(InputError)
          .and.have.property("message")
          .that.includes(cause);
      });
    }
  });
}
