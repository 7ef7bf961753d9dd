import { stripVTControlCharacters } from "node:util";

// What XML 1.0 forbids, lone surrogates included, the other controls, which a terminal would obey, and what
// separates lines or turns the direction of text.
const UNPRINTABLE = /[^\t\n\x20-\x7e\xa0-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]|[\u2028-\u202e\u2066-\u2069]/gu;

/** Makes text from pods, logs and titles printable anywhere. Escaping is left to each format. */
export function printable(text: string, limit = 16_000): string {
  const plain = stripVTControlCharacters(text).replaceAll("\r\n", "\n");
  const cut = plain.length > limit ? `${plain.slice(0, limit)}… (${plain.length - limit} more characters)` : plain;
  return cut.replace(UNPRINTABLE, "\ufffd");
}

export function oneLine(text: string, limit = 1000): string {
  return printable(text, limit).replace(/\s+/g, " ").trim();
}

export function indent(text: string, prefix: string): string {
  return text.replace(/^(?=.)/gm, prefix);
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function duration(seconds: number): string {
  if (seconds < 9.95) return `${seconds.toFixed(1)} s`;
  const whole = Math.round(seconds);
  if (whole < 60) return `${whole} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${Math.floor(whole / 3600)} h ${Math.floor((whole % 3600) / 60)} min`;
}
