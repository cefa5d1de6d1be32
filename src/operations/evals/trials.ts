import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { checkAgentName } from '../../agents/registry.ts';
import { CairnError } from '../../core/errors.ts';
import type { RunOptions } from '../../core/events.ts';
import { canonical, digest } from '../../core/key.ts';
import { hasReturned, type Summary } from '../../core/summary.ts';
import { addUsage, NO_USAGE } from '../../core/usage.ts';
import type { LoadedWorkflow } from '../../core/workflow.ts';
import { checkInput } from '../../engine/invoke.ts';
import { type Case, type CaseSuite, caseWorkflow, type CheckResult } from '../../evals/cases.ts';
import type { Variant } from '../../evals/results.ts';
import { DEFAULT_MAX_AGENTS, DEFAULT_MAX_COST_USD } from '../../steps/agent/budget.ts';
import { namedDefault } from '../../steps/agent/installed.ts';
import type { Context } from '../context.ts';
import { summaryOf } from '../find.ts';
import { launch } from '../launch.ts';

export interface Trial extends Pick<RunOptions, 'mock' | 'maxAgents' | 'maxCost'> {
  agent?: string[];
  model?: string[];
  again?: boolean;
}

/** Each case is an ordinary run, whose id follows from what it tests. So a stopped eval goes on where it was. */
export async function runVariants(
  id: string,
  suite: CaseSuite,
  load: () => Promise<{ loaded: LoadedWorkflow; version: string }>,
  trial: Trial,
  context: Context,
): Promise<Variant[]> {
  const project = await context.store.project();
  const journal = await context.store.journal();
  const { config } = project;
  const { agent: agents = [namedDefault({}, project)], model: models = [undefined], mock } = trial;
  const { loaded, version } = await load();
  for (const agent of agents) if (agent !== undefined) checkAgentName(agent, config);
  for (const { input } of suite.cases) await checkInput(loaded.workflow, input);
  const left = {
    maxAgents: trial.maxAgents ?? config.maxAgents ?? DEFAULT_MAX_AGENTS,
    maxCost: trial.maxCost ?? config.maxCost ?? DEFAULT_MAX_COST_USD,
  };

  async function runCase(each: Case, options: RunOptions): Promise<Summary> {
    const subject = digest(canonical([version, each.name, each.input, options])).slice(0, 8);
    const prefix = `eval-${id.replace(/\W+/g, '-')}-${subject}-`;
    const [last] = journal.runs({ prefix, limit: 1 });
    const earlier = last && !trial.again ? summaryOf({ journal, run: last }) : undefined;
    const nextNumber = last ? Number(last.id.slice(prefix.length)) + 1 : 1;
    const runId = earlier && earlier.status !== 'cancelled' ? earlier.runId : prefix + nextNumber;
    // Trying a failure again would flatter the score.
    const stands = earlier && isScored(earlier) && !hasOtherChecks(earlier, each);
    const summary = stands ? earlier : await drive(runId, each, { ...options, ...left });
    if (!isScored(summary)) throw unfinished(each, summary);
    const calls = [...journal.history(journal.run(runId)!).steps.values()].filter(
      ({ info }) => info.kind === 'agent' && !info.simulated,
    );
    left.maxAgents = Math.max(0, left.maxAgents - calls.length);
    left.maxCost = Math.max(0, left.maxCost - (summary.usage.costUsd ?? 0));
    return summary;
  }

  async function drive(runId: string, each: Case, options: RunOptions): Promise<Summary> {
    const workflows = new Map([
      [runId, caseWorkflow((await load()).loaded.workflow, each, isInRepository(project.root))],
    ]);
    return (await launch({ id: runId, options, quiet: true }, { ...context, dedicated: false, workflows })).summary;
  }

  const variants: Variant[] = [];
  for (const [agent, model] of agents.flatMap((name) => models.map((each) => [name, each]))) {
    const summaries: Summary[] = [];
    for (const each of suite.cases)
      summaries.push(await runCase(each, { agent, model, mock, confirm: suite.confirm, keepsBranches: true }));
    variants.push(toVariant(agent, model, suite.cases, summaries));
  }
  return variants;
}

function unfinished({ name }: Case, { runId, status, error, waits }: Summary): CairnError {
  const why = error?.message ?? waits[0]?.label ?? 'It was stopped.';
  const fix = error?.hint ?? 'Raise `--max-agents` or `--max-cost`, or list its gates under `confirm` in the suite.';
  return new CairnError('EVAL_UNFINISHED', `The case "${name}" is ${status} as run ${runId}: ${why}`, {
    hint: `${fix} The same command then goes on from there.`,
  });
}

function isInRepository(dir: string): boolean {
  return existsSync(join(dir, '.git')) || (dir !== dirname(dir) && isInRepository(dirname(dir)));
}

/** Such a run is resumed, which keeps its answers and its files. */
function hasOtherChecks({ status, output }: Summary, { checks }: Case): boolean {
  if (status !== 'succeeded') return false;
  const done = (output as CheckResult[]).map(({ check }) => check);
  return canonical(done) !== canonical(checks.map((check) => JSON.stringify(check)));
}

/** A run that an agent could not even start says nothing about that agent's work. */
function isScored({ status, error }: Summary): boolean {
  return hasReturned(status) || (status === 'failed' && !['AGENT_AUTH', 'AGENT_MISSING'].includes(error!.code));
}

function toVariant(agent: string | undefined, model: string | undefined, given: Case[], summaries: Summary[]): Variant {
  const cases = summaries.map(({ runId, status, output, error, failures }, index) => {
    const problem = error?.message ?? failures[0]?.error.message;
    const checks = problem === undefined ? (output as CheckResult[]) : [{ check: 'the run succeeds', problem }];
    return {
      name: given[index]!.name,
      runId,
      status,
      checks,
      score: checks.filter((check) => check.problem === null).length / checks.length,
    };
  });
  return {
    agent: agent ?? null,
    model: model ?? null,
    simulated: summaries.some(({ simulated }) => simulated),
    score: cases.reduce((sum, { score }) => sum + score, 0) / cases.length,
    usage: summaries.reduce((sum, { usage }) => addUsage(sum, usage), NO_USAGE),
    elapsedMs: summaries.reduce((sum, { elapsedMs }) => sum + elapsedMs, 0),
    cases,
  };
}
