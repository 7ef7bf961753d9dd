/** Escapes what would end a cell or start markup. Inside a code span only the bar needs that. */
function cell(text: string): string {
  const parts = text.split(/(`[^`]*`)/);
  return parts.map((part, index) => part.replace(index % 2 === 0 ? /[|*<\\]/g : /\|/g, "\\$&")).join("");
}

export function table(header: string[], rows: string[][]): string {
  const line = (cells: string[]): string => `| ${cells.map(cell).join(" | ")} |`;
  return [header, header.map(() => "---"), ...rows].map(line).join("\n");
}

export function page(...blocks: string[]): string {
  return `${blocks.join("\n\n")}\n`;
}
