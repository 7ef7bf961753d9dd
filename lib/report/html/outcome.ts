import type { Outcome } from "../../model/results.js";
import { outcomeName } from "../view/view.js";
import { html, type Markup } from "./markup.js";

/** Each outcome has a sign as well as a colour. */
export const SIGNS: Record<Outcome, string> = {
  passed: "✓",
  failed: "✕",
  error: "!",
  skipped: "–",
  flaky: "~",
  "known-bug": "⚑",
};

export function badge(outcome: Outcome): Markup {
  return html`<span class="badge ${outcome}">${SIGNS[outcome]} ${outcomeName(outcome)}</span>`;
}
