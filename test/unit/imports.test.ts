import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "chai";
import ts from "typescript";

describe("the imports of lib", () => {
  // The linter's rule overlooks imports of types.
  it("form no circle, not even through types", () => {
    const checked = new Set<string>();
    const visit = (file: string, path: string[]) => {
      if (path.includes(file)) expect.fail([...path.slice(path.indexOf(file)), file].join(" imports "));
      if (checked.has(file)) return;
      for (const { fileName } of ts.preProcessFile(readFileSync(file, "utf8")).importedFiles)
        if (/^\..*\.js$/.test(fileName)) visit(join(dirname(file), fileName.replace(/js$/, "ts")), [...path, file]);
      checked.add(file);
    };

    for (const file of readdirSync("lib", { recursive: true, encoding: "utf8" }))
      if (file.endsWith(".ts")) visit(join("lib", file), []);

    expect(checked.size).to.be.above(100);
  });
});
