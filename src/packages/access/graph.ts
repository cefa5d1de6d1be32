import { PATTERN_KINDS } from '../../formats/graph/kinds/patterns.ts';
import type { Plan, PlannedAction } from '../../formats/graph/plan.ts';
import { AGENTS_SANDBOX, type Asks } from './asks.ts';

export function addGraph({ graph, nodes }: Plan, asks: Asks): void {
  asks.add('env', graph.requiredEnv);
  asks.addSettings({ mcp: graph.mcp, outputs: graph.outputs });
  for (const { action, check, control } of nodes) {
    asks.addSettings({ ...control, check: undefined });
    addAction(action, asks);
    if (check) addAction(check, asks);
  }
}

function addAction({ kind, step }: PlannedAction, asks: Asks): void {
  const [name = ''] = Object.keys(kind.fields);
  if (name === 'steps') return addGraph(step.plan as Plan, asks);
  asks.add('steps', name);
  asks.addSettings(step);
  if (name === 'run' || name === 'program') asks.addCommand(step[name], step.sandbox);
  if (name === 'skill') asks.add('skills', step.skill);
  if (name in PATTERN_KINDS && step.test) asks.addCommand(step.test, undefined);
  const hasSandbox = step.sandbox || step.cache || Object(step.role).sandbox;
  if (!hasSandbox && (name === 'agent' || name === 'skill' || name in PATTERN_KINDS))
    asks.add('sandboxes', AGENTS_SANDBOX);
}
