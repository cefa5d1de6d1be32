import { badUsage } from '../../core/errors.ts';
import type { RunStatus } from '../../core/events.ts';
import type { StepRecord } from '../../core/history.ts';
import { didYouMean } from '../../core/suggest.ts';
import type { RunRecord } from '../record.ts';
import { currentSteps } from '../step-view.ts';
import { boardDecisionsOf } from './board.ts';
import type { AuditEntry } from './entry.ts';
import { incidentsOf } from './incidents.ts';
import { judgementsOf } from './judgements.ts';
import { workOf } from './work.ts';

export interface Audit {
  runId: string;
  workflow: string;
  status: RunStatus;
  simulated: boolean;
  /** Oldest first. */
  entries: AuditEntry[];
}

export interface AuditFilter {
  /** A step's key. */
  step?: string;
  role?: string;
  policy?: AuditEntry['policy'];
  judge?: string;
  denied?: boolean;
}

const WORK = ['agent', 'exec', 'land'];

export function auditOf(record: RunRecord, { step, role, policy, judge, denied }: AuditFilter): Audit {
  const { runId, history } = record;
  const all = entriesOf(record, ({ info }) => WORK.includes(info.kind));
  let entries = step === undefined ? all : aboutStep(all, history.step(step), record);

  if (role !== undefined) {
    const roleOf = (key?: string) => history.steps.get(key!)?.info.role;
    const rolesIn = (entry: AuditEntry) => [entry.role, ...membersOf(entry).map((member) => roleOf(member.step))];
    mustBeKnown('role', role, all.flatMap(rolesIn), runId);
    entries = entries.filter((entry) => rolesIn(entry).includes(role));
  }
  if (judge !== undefined) {
    mustBeKnown('judge', judge, all.flatMap(judgesIn), runId);
    const own = new Set(all.flatMap(membersOf).flatMap((member) => (member.by === judge ? member.step : [])));
    entries = entries
      .filter((entry) => own.has(entry.stepKey) || judgesIn(entry).includes(judge))
      .map((entry) => ({ ...entry, votes: entry.votes.filter(({ by }) => by === judge) }));
  }
  if (policy) entries = entries.filter((entry) => entry.policy === policy);
  if (denied) entries = entries.filter(({ outcome }) => outcome === 'denied');
  return { runId, workflow: history.workflow, status: history.status, simulated: history.simulated, entries };
}

/** Every check, review, decision and denial, and the results of the steps that are `wanted`. */
export function entriesOf(record: RunRecord, wanted: (step: StepRecord) => boolean): AuditEntry[] {
  const work = currentSteps(record.history).filter((step) => step.result && wanted(step));
  return [
    ...incidentsOf(record),
    ...work.map((step) => workOf(step, record)),
    ...judgementsOf(record),
    ...boardDecisionsOf(record),
  ].sort((a, b) => (a.at < b.at ? -1 : Number(a.at > b.at)));
}

/** Its own entries, those of whatever judged it, and those of the steps that it rests on. */
function aboutStep(all: AuditEntry[], step: StepRecord, record: RunRecord): AuditEntry[] {
  const own = all.filter(({ stepKey }) => stepKey === step.key);
  const grounds = new Set(own.flatMap((entry) => [...entry.about, ...membersOf(entry).map((member) => member.step)]));
  const entries = all.filter(
    (entry) =>
      entry.stepKey === step.key ||
      grounds.has(entry.stepKey) ||
      entry.about.includes(step.key) ||
      (entry.policy === 'evidence' && entry.about.some((key) => grounds.has(key))) ||
      membersOf(entry).some((member) => member.step === step.key),
  );
  return own.length === 0 && step.result ? [workOf(step, record), ...entries] : entries;
}

function membersOf({ votes, missing }: AuditEntry): { by: string; step?: string }[] {
  return [...votes, ...missing.map(({ name, step }) => ({ by: name, step }))];
}

function judgesIn(entry: AuditEntry): string[] {
  const isNamed = ['person', 'flag', 'board'].includes(entry.source);
  return [...membersOf(entry).map(({ by }) => by), ...(isNamed ? [entry.by] : [])];
}

/** A misspelt name must not read as a clean record. */
function mustBeKnown(noun: string, name: string, found: (string | null | undefined)[], runId: string): void {
  const names = [...new Set(found)].filter((each) => typeof each === 'string');
  if (names.includes(name)) return;
  throw badUsage(
    `Run ${runId} has no ${noun} "${name}".`,
    `${didYouMean(name, names)}It has ${names.slice(0, 20).join(', ') || 'none'}.`,
  );
}
