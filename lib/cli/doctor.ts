import { diagnose } from "../providers/kind/engine/diagnosis.js";
import type { Verdict } from "../model/verdict.js";

export async function doctor(signal: AbortSignal): Promise<Verdict> {
  const rows = await diagnose(signal);
  for (const { level, topic, text, fix } of rows) {
    console.log(`${level.padEnd(8)}${topic.padEnd(10)}${text}`);
    if (fix) console.log(`${" ".repeat(18)}Fix: ${fix}`);
  }
  return rows.some(({ level }) => level === "problem") ? "no-answer" : "ok";
}
