import MarkdownIt from 'markdown-it';
import { codeBlock, escapeMarkdown as text, markdownTable } from '../../core/markdown.ts';
import { paragraphs } from '../../core/text.ts';
import type { AuditEntry } from '../audit/entry.ts';
import type { ReviewedFinding } from '../findings.ts';
import { checkOf, sourceOf } from '../wording.ts';
import * as say from './phrases.ts';
import type { Report } from './report.ts';

const OTHER_SCHEME = /^(?!https?:)[^/]*:(?!\d+$)/i;

const parser = new MarkdownIt({ html: true });
parser.validateLink = () => true;

export function reportAsMarkdown(report: Report): string {
  const { workflow, status, answer, findings, decisions } = report;
  const data = say.dataOf(report);
  const costs = say.costRows(report).map((cells) => cells.map(text));
  const table = markdownTable([say.COST_COLUMNS, ['---', '--:', '--:', '--:', '--:'], ...costs]);
  const list = (dismissed: boolean) => findings.filter((each) => each.dismissed === dismissed).map(describeFinding);
  const blocks = [
    `# ${text(workflow)}: ${status}`,
    ...say.warningsOf(report).map((warning) => `> **${text(warning)}**`),
    text(say.factsOf(report)),
    ...section('Answer', [answer.text && prose(answer.text), data && codeBlock(data, 'json')]),
    ...section('Findings', list(false)),
    ...section('Dismissed findings', list(true)),
    ...section('Decisions', say.someOf(decisions, describeDecision, text)),
    ...section('Failures', [
      ...say.someOf(
        say.failuresOf(report),
        (each) => `**${text(each.who)}** (${text(each.code)})\n\n${codeBlock(each.message)}`,
        text,
      ),
      text(say.denialsOf(report) ?? ''),
    ]),
    ...section('Cost', [costs.length > 0 ? table : 'No agent reported any use.']),
  ];
  return `${blocks.join('\n\n')}\n`;
}

function section(title: string, blocks: (string | null | undefined)[]): string[] {
  const filled = blocks.filter((block): block is string => Boolean(block));
  return filled.length > 0 ? [`## ${title}`, ...filled] : [];
}

function describeFinding(finding: ReviewedFinding): string {
  const { severity, title, detail, evidence, review } = finding;
  return paragraphs(
    `### ${severity}: ${text(title)}${review ? ` (${review.verdict})` : ''}`,
    detail && prose(detail),
    ...evidence.flatMap((each) => [
      `${text(sourceOf(each))} (${text(checkOf(each))})`,
      each.quote && codeBlock(each.quote),
    ]),
    text(say.standingOf(finding)),
    votes(say.reviewsOf(finding)),
  );
}

function describeDecision(entry: AuditEntry): string {
  const head = `**${text(entry.label)}**: ${entry.outcome} ${text(say.deciderOf(entry))}. ${text(entry.reason)}`;
  return paragraphs(head, votes(say.votesOf(entry)));
}

function votes(list: { who: string; said: string }[]): string {
  return list.map(({ who, said }) => `- **${text(who)}**: ${text(said)}`).join('\n');
}

/** An agent's Markdown stays Markdown, unless it holds HTML, an image or an odd link, or would swallow what follows. */
function prose(markdown: string): string {
  const tokens = parser.parse(`${markdown}\n\n---`, {});
  const isLive = tokens
    .flatMap((token) => token.children ?? token)
    .some((token) => /^(?:html_|image)/.test(token.type) || OTHER_SCHEME.test(String(token.attrGet('href') ?? '')));
  // Other renderers draw these, and may load what they name.
  const isDrawn = tokens.some(
    ({ type, info }) => type === 'fence' && /^\s*(?:mermaid|geojson|topojson|stl)/i.test(info),
  );
  // A reference that is defined in one text would turn brackets in another into an image.
  const mayRefer = markdown.includes('![');
  if (isLive || isDrawn || mayRefer || tokens.at(-1)!.type !== 'hr') return codeBlock(markdown, 'text');

  // Its headings stand below the report's own.
  const lines = markdown.split(/\r\n?|\n/);
  for (const { type, map } of tokens)
    if (type === 'heading_open') lines[map![0]] = lines[map![0]]!.replace(/^#+/, (marks) => `${marks}##`.slice(-6));
  return lines.join('\n').trim();
}
