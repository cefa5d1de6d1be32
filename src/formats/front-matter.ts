// No `m` flag: with it, a Unicode line separator inside a value would start a line.
const FRONT_MATTER = /^(\s*---[ \t]*\n)(|.*?\n)(?:---|\.\.\.)[ \t]*(?:\n|$)/s;

/** `yaml` keeps the lines that it has in the file, so that positions in it hold. */
export function splitFrontMatter(text: string): { yaml: string | undefined; body: string } {
  const match = FRONT_MATTER.exec(text);
  if (!match) return { yaml: undefined, body: text };
  return { yaml: match[1]!.replace(/[^\n]/g, '') + match[2], body: text.slice(match[0].length) };
}
