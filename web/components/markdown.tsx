import MarkdownIt, { type Token } from 'markdown-it';
import { createElement, Fragment, memo, type ReactNode } from 'react';
import { Code } from './content.tsx';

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
  if (isTooDeep(tokens)) return <Code text={text} />;
  return createElement('div', { className: 'markdown' }, ...nodesOf(tokens));
});

function isTooDeep(tokens: Token[]): boolean {
  return tokens.some(({ level, children }) => level > MAX_DEPTH || (children && isTooDeep(children)));
}

function nodesOf(tokens: Token[]): ReactNode[] {
  const open: { token?: Token; children: ReactNode[] }[] = [{ children: [] }];
  for (const token of tokens) {
    if (token.nesting === 0) open.at(-1)!.children.push(leaf(token));
    else if (token.nesting === 1) open.push({ token, children: [] });
    else {
      const closed = open.pop()!;
      open.at(-1)!.children.push(branch(closed.token!, createElement(Fragment, null, ...closed.children)));
    }
  }
  return open[0]!.children;
}

function leaf(token: Token): ReactNode {
  switch (token.type) {
    case 'inline':
      return createElement(Fragment, null, ...nodesOf(token.children!));
    case 'code_inline':
      return <code>{token.content}</code>;
    case 'fence':
    case 'code_block':
      return <pre tabIndex={0}>{token.content}</pre>;
    case 'image':
      return <span className="muted">[image: {[token.content, token.attrGet('src')].filter(Boolean).join(', ')}]</span>;
    case 'softbreak':
    case 'hardbreak':
      return <br />;
    case 'hr':
      return <hr />;
    default:
      return token.content;
  }
}

function branch(token: Token, children: ReactNode): ReactNode {
  const { tag } = token;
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
  if (!/^https?:\/\//i.test(href)) return <span title={href}>{children}</span>;
  return (
    <a href={href} title={href} target="_blank" rel="noreferrer">
      {children}
    </a>
  );
}
