export function codeBlock(code: string, language = ''): string {
  const fence = backticksFor(code, 3);
  return `${fence}${language}\n${code}\n${fence}`;
}

export function inlineCode(code: string): string {
  const fence = backticksFor(code, 1);
  const padding = code.includes('`') ? ' ' : '';
  return fence + padding + code.replace(/\s+/g, ' ') + padding + fence;
}

/** One line that a Markdown reader shows as it is. */
export function escapeMarkdown(plain: string): string {
  return plain
    .replace(/\s+/g, ' ')
    .trim()
    .replace(/[\\`*[\]<>|~&]|(?<![^\W_])_|_(?![^\W_])|^[#+=-]|(?<=^\d+)[.)]/g, '\\$&');
}

/** The second row aligns the columns. The cells are Markdown already. */
export function markdownTable(rows: string[][]): string {
  return rows.map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

/** More than any run of them in `code`, which therefore cannot end its own fence. */
function backticksFor(code: string, fewest: number): string {
  let count = fewest;
  for (const [run] of code.matchAll(/`+/g)) count = Math.max(count, run.length + 1);
  return '`'.repeat(count);
}
