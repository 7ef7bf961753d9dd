import type { Outcome } from "../../model/results.js";
import { outcomeName } from "../view/outcomes.js";
import { html, type Markup } from "./markup.js";

/** Each outcome has a sign as well as a colour. */
export const SIGNS: Record<Outcome, string> = {
  passed: "✓",
  failed: "✕",
  error: "!",
  skipped: "–",
  flaky: "~",
  "known-bug": "⚑",
  warning: "?",
};

export function labelTags(labels: string[] = []): Markup[] {
  return labels.map((label) => html` <span class="tag">${label}</span>`);
}

export function badge(outcome: Outcome): Markup {
  return html`<span class="badge ${outcome}">${SIGNS[outcome]} ${outcomeName(outcome)}</span>`;
}
