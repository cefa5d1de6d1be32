import type { Path } from '../../core/schema/values.ts';
import type { PlannedCall } from '../../core/workflow.ts';
import { Pass } from '../../engine/pass.ts';
import type { Inputs } from './inputs.ts';
import type { Kind } from './kind.ts';
import type { Control, Graph } from './model.ts';
import type { Template } from './templates.ts';

/** A graph that has been checked, with its references resolved and its expressions compiled. */
export interface Plan {
  graph: Omit<Graph, 'steps'>;
  inputs: Inputs;
  /** In the order of the file. */
  nodes: Node[];
  outputs?: { render: Template; reading: Reading };
  calls: PlannedCall[];
  /** The workflows that it calls, each with where it first does. */
  children: Map<string, Path>;
}

export interface Node {
  id: string;
  index: number;
  control: Partial<Control>;
  action: PlannedAction;
  check?: PlannedAction;
  if?: Template;
  forEach?: Template;
  output?: Template;
  until?: Template;
  confirm?: Template;
  reading: Reading;
  /** The steps that it names or stands under, and then those that its expressions read. */
  needs: Node[];
  followers: Node[];
  goto?: Node;
  /** Where a rollback goes. */
  before?: Node;
}

export interface PlannedAction {
  kind: Kind;
  step: Record<string, unknown>;
  render: Template<Record<string, unknown>>;
  variables: Set<string>;
}

/** What some expressions read. */
export interface Reading {
  variables: Set<string>;
  steps: Set<Node>;
}

/** Throws if a step that runs in any case is bound to fail. */
export function preflightSteps({ nodes }: Plan, pass: Pass): void {
  for (const { action, check, control } of nodes) {
    if (control.if !== undefined) continue;
    action.kind.preflight?.(action.step, pass);
    check?.kind.preflight?.(check.step, pass);
  }
}
