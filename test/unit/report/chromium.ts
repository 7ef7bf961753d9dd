import { type Browser, chromium } from "playwright-core";
import { findProgram } from "../../../lib/providers/kind/engine/programs.js";

export function findChromium(): string | undefined {
  return ["chromium", "google-chrome", "chromium-browser"].map(findProgram).find(Boolean);
}

export function launchChromium(): Promise<Browser> {
  const executablePath = findChromium();
  if (!executablePath) throw new Error("These tests need Chromium, which `npx tsx scripts/test-tools.ts` installs.");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}
