import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Slugger from 'github-slugger';
import { expect, test } from 'vitest';
import { REPOSITORY } from '../support/project.js';
import { PAGES, tokensOf } from './pages.js';

test.each(PAGES)('the relative links of %s lead to files and headings', (page) => {
  const links = tokensOf(page, 'link', 'image').map(({ href }) => href);
  expect(links.filter((href) => !URL.canParse(href) && !resolves(href, page))).toEqual([]);
});

function resolves(href, page) {
  const [path, anchor] = href.split('#').map(decodeURIComponent);
  const target = path ? join(dirname(page), path) : page;
  if (!existsSync(join(REPOSITORY, target))) return false;
  return !anchor || !target.endsWith('.md') || anchorsOf(target).includes(anchor);
}

function anchorsOf(page) {
  const slugger = new Slugger();
  return tokensOf(page, 'heading').map(({ text }) => slugger.slug(text));
}
