import { isPlainObject } from "../../../base/objects.js";
import { escapeRegExp } from "../../../base/text.js";
import { nameOf, type Setting } from "../../../config/plan/plan.js";

const bare = (text: string): string => text.toLowerCase().replace(/[^a-z0-9]/g, "");

/** The keys and the scalars in a value, with the parts of a list that is written as text. */
function tokensOf(value: unknown): string[] {
  if (Array.isArray(value)) return value.flatMap(tokensOf);
  if (isPlainObject(value)) return Object.entries(value).flat().flatMap(tokensOf);
  return typeof value === "string" || typeof value === "number" ? String(value).split(/[,=<]/).filter(Boolean) : [];
}

export function mentions(words: string, token: string): boolean {
  return new RegExp(`(?<![\\w.-])${escapeRegExp(token)}(?![\\w-])`).test(words);
}

/** Whether the words hold a setting's name, however they space it. */
export function names(words: string, name: string): boolean {
  return bare(name).length > 6
    ? bare(words).includes(bare(name).replace(/s$/, ""))
    : name.length > 2 && mentions(words, name);
}

function evidenceAgainst({ path, asked }: Setting, words: string): number {
  const named = path.filter((key) => names(words, key)).reduce((sum, key) => sum + 20 + key.length, 0);
  const quoted = tokensOf(asked).filter((token) => token.length > 2 && names(words, token));
  const parts = path.flatMap((key) => key.split(/-|(?<=[a-z])(?=[A-Z])/)).filter((part) => part.length > 2);
  const shared = parts.filter((part) => bare(words).includes(bare(part))).length;
  return named + (quoted.length > 0 ? 15 : 0) + (shared > 1 ? 2 * shared : 0);
}

/** The setting that a program's words are most plainly about, if any. */
export function blame(settings: Setting[], words: string): Setting | undefined {
  const scored = settings.map((setting) => ({ setting, score: evidenceAgainst(setting, words) }));
  return scored.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score)[0]?.setting;
}

export function refusalMessage(program: string, setting: Setting | undefined, words: string): string {
  return `${program} refuses ${setting ? nameOf(setting) : "this configuration"}: ${words}`;
}
