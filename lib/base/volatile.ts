/** What differs from run to run in a text. The order matters, since a time holds a fraction and a UID holds hex. */
const VOLATILE = new RegExp(
  [
    String.raw`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[\d.]*(?:Z|[+-]\d\d:\d\d)?`,
    String.raw`\b[\da-f]{8}(?:[-_][\da-f]{4}){3}[-_][\da-f]{12}\b`,
    // The suffixes of generateName, and those that name a run's clusters and namespaces.
    String.raw`(?<=\w-)(?:[bcdfghjklmnpqrstvwxz24-9]{5}|[\da-f]{6,})\b[\w-]*`,
    String.raw`\b(?:0x[\da-f]+|[\da-f]{10,})\b`,
    // Measurements, addresses and their ports.
    String.raw`(?<![\d.])\d+(?:\.\d+)+(?::\d+)?`,
  ].join("|"),
  "g",
);

/** The text with a `*` for each generated name, id, time, address and fraction. */
export function steady(text: string): string {
  return text.replace(VOLATILE, "*");
}

/** Whether a text fits a pattern in which `*` stands for any text, and nothing else is special. */
export function isLike(text: string, pattern: string): boolean {
  const [first = "", ...parts] = pattern.split("*");
  const last = parts.pop();
  if (last === undefined) return text === first;
  let end = first.length;
  for (const part of parts) {
    const at = text.indexOf(part, end);
    if (at < 0) return false;
    end = at + part.length;
  }
  return text.startsWith(first) && text.slice(end).endsWith(last);
}
