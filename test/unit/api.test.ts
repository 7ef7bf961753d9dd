import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "chai";
import { globSync } from "tinyglobby";
import ts from "typescript";

const read = (file: string) => readFileSync(file, "utf8");
const statementsOf = (file: string) => ts.createSourceFile(file, read(file), ts.ScriptTarget.Latest, true).statements;

/** Each name that a file passes on, with the file that it has it from. */
function exportsOf(file: string) {
  return statementsOf(file)
    .filter(ts.isExportDeclaration)
    .flatMap((statement) => {
      const from = (statement.moduleSpecifier as ts.StringLiteral | undefined)?.text;
      const source = from?.startsWith(".") ? join(dirname(file), from.replace(/js$/, "ts")) : undefined;
      const { elements } = statement.exportClause as ts.NamedExports;
      return elements.map(({ name }) => ({ name: name.text, source, statement }));
    });
}

/** What is passed on from another package is documented where that happens. */
function declarationOf(name: string, file: string): ts.Node | undefined {
  const declared = statementsOf(file).find((statement) => {
    const declaration = ts.isVariableStatement(statement) ? statement.declarationList.declarations[0] : statement;
    return ts.getNameOfDeclaration(declaration as ts.Declaration)?.getText() === name;
  });
  const passed = exportsOf(file).find((each) => each.name === name);
  return declared ?? (passed?.source ? declarationOf(name, passed.source) : passed?.statement);
}

describe("the public API", () => {
  const names = () => exportsOf("lib/index.ts").map(({ name }) => name);

  it("is a list of names, as is every other export", () => {
    expect(globSync("{lib,suites}/**/*.ts").filter((file) => /^export (type )?\*/m.test(read(file)))).to.eql([]);
    expect(names()).to.include.members(["useNode", "TestNode"]);
  });

  it("has a doc comment for each name", () => {
    const isDocumented = (name: string) => {
      const declaration = declarationOf(name, "lib/index.ts");
      return declaration?.getFullText().slice(0, declaration.getLeadingTriviaWidth()).includes("/**");
    };

    expect(names().filter((name) => !isDocumented(name))).to.eql([]);
  });

  it("has each name in the guide", () => {
    const guide = read("docs/writing-specs.md");

    expect(names().filter((name) => !new RegExp(`\`${name}[\`(]`).test(guide))).to.eql([]);
  });
});
