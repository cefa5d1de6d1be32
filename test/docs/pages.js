import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { marked } from 'marked';
import { REPOSITORY } from '../support/project.js';

const docs = readdirSync(join(REPOSITORY, 'docs'), { recursive: true }).filter((name) => name.endsWith('.md'));

export const PAGES = ['README.md', ...docs.map((name) => join('docs', name))];

/** The Markdown tokens of these types in a page, however deeply nested. */
export function tokensOf(page, ...types) {
  const found = [];
  marked.walkTokens(marked.lexer(readFileSync(join(REPOSITORY, page), 'utf8')), (token) => {
    if (types.includes(token.type)) found.push(token);
  });
  return found;
}
