import { HTML_MARK } from "../html/page.js";
import { MARKDOWN_MARK } from "../markdown.js";

/** What tells a report of ours from a user's file of the same name. */
export const MARKS: Map<string, string> = new Map([
  ["summary.md", MARKDOWN_MARK],
  ["index.html", HTML_MARK],
]);
