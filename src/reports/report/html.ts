import { hash } from 'node:crypto';
import MarkdownIt from 'markdown-it';
import type { Evidence } from '../../core/findings.ts';
import type { AuditEntry } from '../audit/entry.ts';
import type { ReviewedFinding } from '../findings.ts';
import { checkOf, sourceOf } from '../wording.ts';
import * as say from './phrases.ts';
import type { Report } from './report.ts';
import { STYLE } from './style.ts';

const WEB_ADDRESS = /^https?:\/\//i;
/** Were anything to get past the escaping, the browser would still neither run nor load it. */
const POLICY = `default-src 'none'; style-src 'sha256-${hash('sha256', STYLE, 'base64')}'; base-uri 'none'; form-action 'none'`;

const markdown = new MarkdownIt({ html: false }).disable('image');
const escape = markdown.utils.escapeHtml;
markdown.validateLink = (url) => WEB_ADDRESS.test(url);
markdown.core.ruler.push('fit_the_page', ({ tokens }) => {
  for (const token of tokens) {
    // An agent's headings stand below the page's own, and the policy allows no style attribute.
    if (token.type.startsWith('heading_')) token.tag = `h${Math.min(6, Number(token.tag[1]) + 2)}`;
    if (token.attrGet('style')) token.attrs = [['class', String(token.attrGet('style')).replace('text-align:', '')]];
  }
});

/** One file, which loads nothing and has no script. */
export function reportAsHtml(report: Report): string {
  const { workflow, status, answer, findings, decisions } = report;
  const data = say.dataOf(report);
  const denials = say.denialsOf(report);
  const open = findings.filter(({ dismissed }) => !dismissed);
  const dismissed = findings.filter((finding) => finding.dismissed);
  const failures = say.failuresOf(report);
  const sections = [
    section('Answer', card([answer.text && prose(answer.text), data && code(data)])),
    section('Findings', open.map(describeFinding).join('\n'), open.length),
    section('Dismissed findings', dismissed.map(describeFinding).join('\n'), dismissed.length),
    section('Decisions', say.someOf(decisions, describeDecision, note).join('\n'), decisions.length),
    section('Failures', [...say.someOf(failures, describeFailure, note), denials ? note(denials) : ''].join('')),
    section('Cost', costTable(say.costRows(report))),
  ];
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta http-equiv="x-dns-prefetch-control" content="off">
<meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${report.simulated ? 'Simulated: ' : ''}${escape(workflow)} · Cairn report</title>
<style>${STYLE}</style>
</head>
<body>
<main>
<header>
<h1>${escape(workflow)} ${badge(status)}</h1>
${note(say.factsOf(report))}
${say
  .warningsOf(report)
  .map((warning) => `<p class="warning">${escape(warning)}</p>`)
  .join('\n')}
</header>
${sections.filter(Boolean).join('\n')}
</main>
</body>
</html>
`;
}

function describeFinding(finding: ReviewedFinding): string {
  const { severity, title, detail, evidence, review, dismissed } = finding;
  const heading = `<h3>${badge(severity)}<span class="title">${escape(title)}</span>${review ? badge(review.verdict) : ''}</h3>`;
  const body = [detail && prose(detail), ...evidence.map(describeEvidence)];
  return card([heading, ...body, votes(say.standingOf(finding), say.reviewsOf(finding), dismissed)]);
}

function describeEvidence(evidence: Evidence): string {
  const { url = '', quote, status } = evidence;
  const source = escape(sourceOf(evidence));
  const shown = WEB_ADDRESS.test(url) ? `<a href="${escape(url)}">${source}</a>` : source;
  const caption = `<figcaption><code>${shown}</code><span class="${escape(status)}">${escape(checkOf(evidence))}</span></figcaption>`;
  return `<figure>${caption}${quote ? code(quote) : ''}</figure>`;
}

function describeDecision(entry: AuditEntry): string {
  const { label, outcome, reason, missing } = entry;
  const heading = `<h3><span class="title">${escape(label)}</span>${badge(outcome)}</h3>`;
  const by = `Decided ${say.deciderOf(entry)}.`;
  return card([heading, `<p>${escape(reason)}</p>`, votes(by, say.votesOf(entry), missing.length > 0)]);
}

function describeFailure({ who, code: name, message }: ReturnType<typeof say.failuresOf>[number]): string {
  return card([`<h3><span class="title">${escape(who)}</span>${badge(name, 'failed')}</h3>`, code(message)]);
}

function votes(summary: string, list: { who: string; said: string }[], isOpen: boolean): string {
  if (list.length === 0) return note(summary);
  const items = list.map(({ who, said }) => `<li><b>${escape(who)}</b> ${escape(said)}</li>`);
  return `<details${isOpen ? ' open' : ''}><summary>${escape(summary)}</summary><ul>${items.join('')}</ul></details>`;
}

function costTable(rows: string[][]): string {
  if (rows.length === 0) return note('No agent reported any use.');
  const row = (tag: string, cells: string[]) =>
    `<tr>${cells.map((cell) => `<${tag}>${escape(cell)}</${tag}>`).join('')}</tr>`;
  return card([
    `<table class="cost">${row('th', say.COST_COLUMNS)}${rows.map((cells) => row('td', cells)).join('')}</table>`,
  ]);
}

function section(title: string, content: string, count?: number): string {
  return content && `<section><h2>${title}${count ? ` <small>${count}</small>` : ''}</h2>\n${content}</section>`;
}

function card(parts: (string | null | undefined)[]): string {
  const content = parts.filter(Boolean).join('\n');
  return content && `<article>${content}</article>`;
}

function prose(text: string): string {
  return `<div class="prose">${markdown.render(text)}</div>`;
}

function code(text: string): string {
  return `<pre><code>${escape(text)}</code></pre>`;
}

function note(text: string): string {
  return `<p class="note">${escape(text)}</p>`;
}

function badge(text: string, tone = text): string {
  return `<span class="badge ${escape(tone)}">${escape(text)}</span>`;
}
