import MarkdownIt, { type Token } from 'markdown-it';
import { createElement, Fragment, memo, type ReactNode } from 'react';
import { Code } from './content.tsx';
import { revealed } from './revealed.ts';

// A definition of a link shows nothing, and so could hide any text from a reviewer.
const parser = new MarkdownIt({ linkify: true }).disable('reference');
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });

/** A text that nests deeper is shown as it is, since the parser would drop a part or the stack would overflow. */
const MAX_DEPTH = 40;
/** The page has its own outline, and these stand below it. */
const HEADINGS: Record<string, string> = { h1: 'h3', h2: 'h3', h3: 'h4' };

/** Its elements are made from the parser's tokens, so no text is ever read as HTML. */
export default memo(function RenderedMarkdown({ text }: { text: string }) {
  const tokens = parser.parse(text, {});
  if (isTooDeep(tokens) || dropsText(text, tokens)) return <Code text={text} />;
  return createElement('div', { className: 'markdown' }, ...nodesOf(tokens));
});

function isTooDeep(tokens: Token[]): boolean {
  return tokens.some(({ level, children }) => level > MAX_DEPTH || (children && isTooDeep(children)));
}

/** As the parser does with the cells that a table's heading has no column for. */
function dropsText(text: string, tokens: Token[]): boolean {
  const lettersIn = (each: string) => each.replace(/[^\p{L}\p{N}]/gu, '').length;
  return lettersIn(tokens.map(({ info, content }) => info + content).join()) < lettersIn(text);
}

function nodesOf(tokens: Token[]): ReactNode[] {
  const open: { token?: Token; children: ReactNode[] }[] = [{ children: [] }];
  for (const token of tokens) {
    if (token.nesting === 0) open.at(-1)!.children.push(leaf(token));
    else if (token.nesting === 1) open.push({ token, children: [] });
    else {
      const closed = open.pop()!;
      open.at(-1)!.children.push(branch(closed.token!, closed.children));
    }
  }
  return open[0]!.children;
}

function leaf(token: Token): ReactNode {
  switch (token.type) {
    case 'inline':
      return createElement(Fragment, null, ...nodesOf(token.children!));
    case 'code_inline':
      return <code>{revealed(token.content)}</code>;
    case 'fence':
    case 'code_block':
      return (
        <pre tabIndex={0}>
          {token.info && <small>{revealed(token.info)}</small>}
          {revealed(token.content)}
        </pre>
      );
    case 'image':
      return (
        <span className="muted">[image: {listed(token.content, token.attrGet('src'), token.attrGet('title'))}]</span>
      );
    case 'softbreak':
    case 'hardbreak':
      return <br />;
    case 'hr':
      return <hr />;
    default:
      return revealed(token.content);
  }
}

function branch(token: Token, nodes: ReactNode[]): ReactNode {
  const { tag } = token;
  const children = createElement(Fragment, null, ...nodes);
  if (token.hidden) return children;
  if (tag === 'ol') return <ol start={Number(token.attrGet('start') ?? 1)}>{children}</ol>;
  if (tag === 'table')
    return (
      <div className="table" tabIndex={0}>
        <table>{children}</table>
      </div>
    );
  if (tag !== 'a')
    return createElement(HEADINGS[tag] ?? tag, { className: tag === 'h1' ? 'large' : undefined }, children);
  const href = String(token.attrGet('href'));
  const isLink = /^https?:\/\//i.test(href) && nodes.some((node) => String(node).trim());
  const aside = listed(!isLink && href, token.attrGet('title'));
  return (
    <>
      {isLink ? (
        <a href={href} title={href} target="_blank" rel="noreferrer">
          {children}
        </a>
      ) : (
        children
      )}
      {aside && <span className="muted"> ({aside})</span>}
    </>
  );
}

function listed(...parts: unknown[]): string {
  return revealed(parts.filter(Boolean).join(', '));
}
