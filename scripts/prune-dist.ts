// tsc leaves the output of a file that was moved or deleted, and a run would load it as a suite.
import { existsSync, rmSync } from "node:fs";
import { globSync } from "tinyglobby";

for (const file of globSync("dist/**/*.{js,d.ts}"))
  if (!existsSync(file.replace(/^dist\//, "").replace(/\.(js|d\.ts)$/, ".ts"))) rmSync(file);
