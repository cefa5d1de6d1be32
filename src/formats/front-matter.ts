const FRONT_MATTER = /^(\s*---[ \t]*\n)(.*?)^(?:---|\.\.\.)[ \t]*$\n?/ms;

/** `yaml` keeps the lines that it has in the file, so that positions in it hold. */
export function splitFrontMatter(text: string): { yaml: string | undefined; body: string } {
  const match = text.trimStart().startsWith('---') ? FRONT_MATTER.exec(text) : null;
  if (match?.index !== 0) return { yaml: undefined, body: text };
  return { yaml: match[1]!.replace(/[^\n]/g, '') + match[2], body: text.slice(match[0].length) };
}
