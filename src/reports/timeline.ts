import { groupBy } from '../core/group-by.ts';
import type { StepRecord } from '../core/history.ts';
import { GROUP_PREFIX, groupingOf } from './graph/fold.ts';
import type { Vertex } from './graph/model.ts';
import { markCriticalPath, stepGraph } from './graph/steps.ts';
import type { RunRecord } from './record.ts';

const SMALLEST_FOLD = 25;
/** How many of a folded fan-out's steps stay in sight because they matter now. */
const SPARED = 12;
const URGENT = ['failed', 'waiting', 'running', 'interrupted'];
const TRAITS = ['reused', 'retried', 'simulated', 'critical'] as const;

type Timeline = ReturnType<typeof timelineOf>;
export type Row = ReturnType<typeof describeRow>;

interface TimelineQuery {
  /** A part of the label, the item, the phase, the agent or the key. */
  search?: string;
  /** A status, or one of `TRAITS`. */
  only?: string;
  /** The id of a group in the graph. */
  group?: string;
  /** The phases to close and the fan-outs to open. */
  toggled?: string[];
}

interface Entry {
  vertex: Vertex;
  step: StepRecord;
  status: string;
  traits: (typeof TRAITS)[number][];
  /** It stands below the heading of its fan-out. */
  isNested?: true;
}

interface Heading {
  type: 'phase' | 'fan-out';
  id: string;
  isOpen: boolean;
  entries: Entry[];
}

/** The steps in the order in which they were asked for, each with its place in the graph. */
export function timelineOf({ history }: RunRecord) {
  const graph = stepGraph(history);
  const criticalPathMs = markCriticalPath(graph);
  const entries = graph.flatMap((vertex): Entry | [] => {
    const { id, type, status, reused, simulated, critical, retried } = vertex.node;
    if (type !== 'step') return [];
    const step = history.step(id);
    const traits = { reused, simulated, critical, retried };
    return { vertex, step, status: status!, traits: TRAITS.filter((trait) => traits[trait]) };
  });
  return { entries, graph, criticalPathMs, tally: tallyOf(entries) };
}

const lastRows = new WeakMap<Timeline, { asked: string; rows: (Heading | Entry)[] }>();

/** Every row from the top to the bottom. A reader who scrolls asks for the same ones again and again. */
export function rowsOf(timeline: Timeline, query: TimelineQuery): (Heading | Entry)[] {
  const asked = JSON.stringify(query);
  if (lastRows.get(timeline)?.asked !== asked) lastRows.set(timeline, { asked, rows: arrange(timeline, query) });
  return lastRows.get(timeline)!.rows;
}

function arrange(timeline: Timeline, query: TimelineQuery): (Heading | Entry)[] {
  const toggled = new Set(query.toggled);
  const matches = matching(timeline, query);
  const folds = !query.search && !query.only && !query.group;
  const phases = [...groupBy(matches, ({ step }) => step.info.phase).values()];

  const rowsOfSiblings = (entries: Entry[]): (Heading | Entry)[] => {
    if (entries.length < SMALLEST_FOLD) return entries;
    const id = `f${entries[0]!.step.key}`;
    const isOpen = toggled.has(id);
    const shown = (isOpen ? entries : spared(entries)).map((entry): Entry => ({ ...entry, isNested: true }));
    return [{ type: 'fan-out', id, isOpen, entries }, ...shown];
  };
  return phases.flatMap((entries) => {
    const id = `p${entries[0]!.step.key}`;
    const heading: Heading = { type: 'phase', id, isOpen: !toggled.has(id), entries };
    if (!heading.isOpen) return heading;
    const siblings = folds && groupBy(entries, ({ vertex }) => `${vertex.level} ${vertex.node.kind}`);
    const rows = siblings ? [...siblings.values()].flatMap(rowsOfSiblings) : entries;
    return phases.length === 1 && entries[0]!.step.info.phase === undefined ? rows : [heading, ...rows];
  });
}

/** Times are on the run's own clock, which stands still between passes. What has not ended has no `endMs`. */
export function describeRow(row: Heading | Entry, record: RunRecord) {
  if ('step' in row) {
    const { step, status, traits, vertex, isNested = false } = row;
    const { label, item = null, kind, detail = null } = vertex.node;
    const { key: id, attempts, agent = null, usage } = step;
    const facts = {
      label,
      item,
      kind: kind!,
      status,
      traits,
      attempts,
      agent,
      error: detail,
      costUsd: usage?.costUsd ?? null,
    };
    return {
      type: 'step' as const,
      id,
      ...facts,
      isNested,
      durationMs: step.result?.ms ?? null,
      ...spanOf([row], record),
    };
  }
  const { type, id, isOpen, entries } = row;
  const costs = entries.flatMap(({ step }) => step.usage?.costUsd ?? []);
  return {
    type,
    id,
    isOpen,
    label: type === 'phase' ? (entries[0]!.step.info.phase ?? null) : sharedLabel(entries),
    steps: entries.length,
    tally: tallyOf(entries),
    costUsd: costs.length > 0 ? costs.reduce((sum, cost) => sum + cost) : null,
    ...spanOf(entries, record),
  };
}

function matching({ entries, graph }: Timeline, { search, only, group }: TimelineQuery): Entry[] {
  let matches = entries;
  if (group) {
    const groupOf = groupingOf(graph);
    const member = entries.find(({ step }) => GROUP_PREFIX + step.key === group);
    matches = matches.filter(({ vertex }) => member && groupOf(vertex) === groupOf(member.vertex));
  }
  if (only) matches = matches.filter(({ status, traits }) => status === only || traits.some((each) => each === only));
  const words = search?.toLowerCase();
  if (!words) return matches;
  return matches.filter(
    ({ step: { key, info, agent } }) =>
      key === words || [info.label, info.item, info.phase, agent].some((text) => text?.toLowerCase().includes(words)),
  );
}

function spared(entries: Entry[]): Entry[] {
  const having = (trait: Entry['traits'][number]) => entries.filter(({ traits }) => traits.includes(trait));
  const urgent = URGENT.flatMap((wanted) => entries.filter(({ status }) => status === wanted));
  const chosen = new Set([...having('critical'), ...urgent, ...having('retried')].slice(0, SPARED));
  return entries.filter((entry) => chosen.has(entry));
}

/** How many have each status, and each trait. */
function tallyOf(entries: Entry[]): Record<string, number> {
  const tally: Record<string, number> = {};
  for (const { status, traits } of entries)
    for (const name of [status, ...traits]) tally[name] = (tally[name] ?? 0) + 1;
  return tally;
}

function spanOf(entries: Entry[], record: RunRecord): { startMs: number | null; endMs: number | null } {
  let [start, end] = [Infinity, 0];
  for (const { step } of entries) {
    if (step.startedAt === undefined) continue;
    start = Math.min(start, step.startedAt);
    end = Math.max(end, step.result?.at ?? Infinity);
  }
  if (start === Infinity) return { startMs: null, endMs: null };
  return { startMs: record.clockAt(start), endMs: end === Infinity ? null : record.clockAt(end) };
}

/** The words that all their labels begin with. */
function sharedLabel(entries: Entry[]): string {
  const first = entries[0]!.step.info.label;
  let shared = first;
  for (const { step } of entries) while (!step.info.label.startsWith(shared)) shared = shared.slice(0, -1);
  if (shared === first && entries.every(({ step }) => step.info.label === first)) return first;
  return `${shared.replace(/[\p{L}\p{N}]+$/u, '') || `${first}, `}…`.toWellFormed();
}
