import { formatDuration } from '../../core/duration.ts';
import { excerpt, plural } from '../../core/text.ts';
import { SIMULATED } from '../narrate.ts';
import type { Graph, GraphNode } from './model.ts';

const LABEL_LENGTH = 48;
const MARKS: Record<string, string> = {
  succeeded: '✔',
  failed: '✖',
  waiting: '?',
  running: '▶',
  checked: '✔',
  recorded: '✔',
  upheld: '✔',
  accepted: '✔',
  refused: '✖',
  refuted: '✖',
};
const COLOURS: Record<string, string> = {
  failed: 'fill:#fde3e1,stroke:#c4321f,color:#000',
  waiting: 'fill:#fff3cd,stroke:#9a6700,color:#000',
  running: 'fill:#dcecff,stroke:#0b62c4,color:#000',
  critical: 'stroke-width:3px',
};
const SHAPES: Record<GraphNode['type'], [string, string]> = {
  step: ['[', ']'],
  group: ['[[', ']]'],
  join: ['((', '))'],
  finding: ['{{', '}}'],
  evidence: ['[/', '/]'],
};

/** A numbered line for each node, which names those that it follows. */
export function graphAsText(graph: Graph): string {
  const { runId, workflow, status, view, nodes } = graph;
  const numbers = new Map(nodes.map(({ id }, index) => [id, index + 1]));
  const earlier = nodes.map((): number[] => []);
  for (const { from, to } of graph.edges) earlier[numbers.get(to)! - 1]!.push(numbers.get(from)!);
  const titles = nodes.map((node) => titleOf(node, node.type === 'step' || node.type === 'group' ? LABEL_LENGTH : 80));
  const width = titles.reduce((most, { length }) => Math.max(most, length), 0);
  const digits = String(nodes.length).length;
  const margin = ' '.repeat(digits + 5);

  const lines = nodes.flatMap((node, index) => {
    const { phase, critical, detail } = node;
    const number = String(index + 1).padStart(digits);
    const after = earlier[index]!.length > 0 ? `  ← ${ranges(earlier[index]!)}` : '';
    const title = `${MARKS[node.status!] ?? '·'} ${titles[index]!.padEnd(width)}`;
    return [
      phase !== nodes[index - 1]?.phase && node.type !== 'join' && `\n${phase ?? '(no phase)'}`,
      `${critical ? '*' : ' '} ${number} ${title}  ${factsOf(node)}${after}`.trimEnd(),
      detail && margin + detail,
      node.type === 'group' && `${margin}cairn graph ${runId} --focus ${node.id}`,
    ].filter(Boolean);
  });
  return [
    `${workflow} ${status} (run ${runId}): ${plural(graph.steps, 'step')}, ${view} view`,
    ...(graph.simulated ? [SIMULATED] : []),
    `${nodes[0]?.phase === undefined ? '\n' : ''}${lines.join('\n') || 'This view has nothing to show.'}`,
    ...(nodes.some(({ critical }) => critical)
      ? [`\n* The critical path: ${formatDuration(graph.criticalPathMs)}.`]
      : []),
  ].join('\n');
}

export function graphAsMermaid({ nodes, edges, simulated }: Graph): string {
  const names = new Map(nodes.map(({ id }, index) => [id, `n${index + 1}`]));
  const boxes = nodes.map((node) => {
    const [open, close] = SHAPES[node.type];
    const text = [titleOf(node, 80), factsOf(node)].filter(Boolean).map(mermaidText).join('<br>');
    return `${names.get(node.id)}${open}"${text || ' '}"${close}`;
  });
  const classes = Object.entries(COLOURS).flatMap(([name, style]) => {
    const members = nodes.filter((node) => (name === 'critical' ? node.critical : node.status === name));
    if (members.length === 0) return [];
    return [`classDef ${name} ${style}`, `class ${members.map(({ id }) => names.get(id)).join()} ${name}`];
  });
  return [
    'flowchart TD',
    ...(simulated ? [`simulated>"${SIMULATED}"]`] : []),
    ...boxes,
    ...edges.map(({ from, to }) => `${names.get(from)} --> ${names.get(to)}`),
    ...classes,
  ].join('\n  ');
}

/** A long label loses its middle, since those of a fan-out differ at the end. */
function titleOf({ label, counts }: GraphNode, length: number): string {
  const title = excerpt(counts ? `${Object.values(counts).reduce((a, b) => a + b)} × ${label}` : label, 500);
  const end = Math.floor(length / 3);
  return title.length > length ? `${title.slice(0, length - end - 1)}…${title.slice(-end)}`.toWellFormed() : title;
}

function factsOf({ kind, status, counts = {}, durationMs, attempts = 0, reused, simulated }: GraphNode): string {
  const statuses = Object.entries(counts).map(([name, count]) => `${count} ${name}`);
  return [
    kind,
    statuses.length > 1 ? statuses.join(', ') : status !== 'succeeded' && status,
    durationMs && `${statuses.length > 0 ? 'up to ' : ''}${formatDuration(durationMs)}`,
    attempts > 1 && plural(attempts, 'attempt'),
    reused && 'reused',
    simulated && 'simulated',
  ]
    .filter(Boolean)
    .join(', ');
}

/** As in `1-3, 7`. */
function ranges(numbers: number[]): string {
  const runs: number[][] = [];
  for (const number of numbers.sort((a, b) => a - b)) {
    const last = runs.at(-1);
    if (last?.at(-1) === number - 1) last[1] = number;
    else runs.push([number]);
  }
  return runs.map((run) => run.join('-')).join(', ');
}

/** Mermaid reads HTML, Markdown, directives and icons in a label, so all punctuation but the plainest is an entity. */
function mermaidText(text: string): string {
  return text.replace(/[^\p{L}\p{N} ,./×…-]/gu, (character) => `#${character.codePointAt(0)};`);
}
