import { readdirSync } from "node:fs";
import js from "@eslint/js";
import { createTypeScriptImportResolver } from "eslint-import-resolver-typescript";
import { importX } from "eslint-plugin-import-x";
import { defineConfig } from "eslint/config";
import tseslint from "typescript-eslint";

// A folder of lib/ may import only from those after it.
const layers = "cli commands runner report surface sdk invariants config providers kubelet kube model parse base".split(
  " ",
);
const wrapped = ["execa", "p-retry"].map((name) => ({ name, message: "Use its wrapper in lib/base." }));

const layerRules = layers.map((layer, index) => ({
  files: [`lib/${layer}/**`],
  rules: {
    "no-restricted-imports": [
      "error",
      {
        paths: layer === "base" ? [] : wrapped,
        patterns: [...layers.slice(0, index).map((above) => `${above}/`), "index\\.js"].map((target) => ({
          regex: `^(\\.\\./)+${target}`,
          message: "Imports point down the layers in docs/architecture.md.",
        })),
      },
    ],
  },
}));

const suites = readdirSync(`${import.meta.dirname}/suites`, { withFileTypes: true }).filter((entry) =>
  entry.isDirectory(),
);
const zones = [
  ...suites.map(({ name }) => ({
    target: `suites/${name}`,
    from: "suites",
    except: [...new Set([name, "support"])],
    message: "Suites import nothing from each other. What they share belongs in suites/support.",
  })),
  {
    target: ["lib/sdk", "lib/runner/lane-child", "lib/providers/provider.ts", "lib/index.ts"],
    from: "lib/providers/kind",
    message: "Ask the node, through lib/providers/provider.ts.",
  },
];

export default defineConfig(
  { ignores: ["dist", "reports"] },
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    files: ["{lib,suites,scripts}/**/*.ts"],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    plugins: { "import-x": importX },
    settings: {
      "import-x/resolver-next": [createTypeScriptImportResolver()],
      "import-x/extensions": [".ts"],
      "import-x/parsers": { "@typescript-eslint/parser": [".ts"] },
    },
    rules: {
      "import-x/no-restricted-paths": ["error", { basePath: import.meta.dirname, zones }],
      "import-x/no-cycle": ["error", { ignoreExternal: true }],
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
    },
  },
  layerRules,
  {
    files: ["suites/**"],
    rules: {
      "no-restricted-imports": [
        "error",
        { patterns: [{ regex: "/lib/", message: 'Suites use the public API: import from "nodeproof".' }] },
      ],
    },
  },
  {
    // chai's property assertions are bare expressions.
    files: ["{suites,test,examples}/**"],
    rules: { "@typescript-eslint/no-unused-expressions": "off" },
  },
);
