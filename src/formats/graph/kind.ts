import type { z } from 'zod';
import type { Workflow } from '../../core/workflow.ts';
import type { Pass } from '../../engine/pass.ts';
import type { Accepted } from './envelope.ts';
import { asText } from './expressions.ts';
import type { Control, Graph, LoadContext } from './model.ts';
import type { Plan } from './plan.ts';
import type { Report } from './problems.ts';

/** One kind of step. Its first field is the key that gives a step this kind. */
export interface Kind<Fields extends z.ZodRawShape = z.ZodRawShape, Step = z.output<z.ZodObject<Fields>>> {
  fields: Fields;
  /** The fields that are no templates. */
  verbatim?: readonly string[];
  /** What `steps.ID` has besides `output`, `status` and `error`. */
  gives?: readonly string[];
  /** It only waits, and so holds no place under `concurrency` and does not keep a failed graph open. */
  waits?: boolean;
  /** It runs steps of its own, and leaves the places under `concurrency` to them. */
  nests?: boolean;
  /** Its `check` and `confirm` come before its effect, so it sees to them itself. */
  checksFirst?: boolean;
  /** At load: reports what the fields cannot, and gives the fields that it has filled in. */
  prepare?(step: Step, context: Preparation): Partial<Step> | void;
  /** Before a run's first step: throws if this one is bound to fail. Its expressions are not filled in. */
  preflight?(step: Step, pass: Pass): void;
  /**
   * Its expressions are filled in, so a field that is one may hold any JSON. It may await nothing but steps:
   * anything else would let results overtake each other in a replay.
   */
  run(step: Step, context: StepContext): Promise<StepResult>;
}

export interface Preparation extends LoadContext {
  graph: Omit<Graph, 'steps'>;
  control: Partial<Control>;
  /** Paths start at the step. */
  report: Report;
  /** The text of a file beside the workflow, which is to be the value of `field`. */
  include(field: string, path: string): string;
  /** Has another workflow loaded before the run starts. */
  addChild(field: string, reference: string): void;
  /** Checks steps that lie inside this one. They can read all that it can. */
  compileBlock(block: Pick<Graph, 'outputs'> & { steps: unknown[] }): Plan;
  /** Has an agent looked for before the run starts. */
  planCall(options: Record<string, unknown>, certain: boolean): void;
}

export interface StepContext {
  label: string;
  /** Why this is being done again. */
  feedback: string | undefined;
  /** The output of the try before. */
  previous: unknown;
  /** Set if this is the check of another step. */
  judged?: { output: unknown };
  /** Whether the step's own expressions read this variable. */
  reads(variable: string): boolean;
  /** Whether this field has an expression. */
  computes(field: string): boolean;
  children: ReadonlyMap<string, Workflow>;
  /** For a wait: aborts when what it is about has been sent back. */
  signal?: AbortSignal;
  aliases?: readonly string[];
  runBlock(plan: Plan): Promise<StepResult>;
  /** For a kind that `checksFirst`. */
  check?: () => Promise<boolean>;
  confirms?: boolean;
}

export interface StepResult extends Accepted {
  /** The values of the kind's `gives`. */
  more?: object;
  /** No further step starts. */
  halts?: boolean;
}

export function kind<Fields extends z.ZodRawShape>(definition: Kind<Fields>): Kind<Fields> {
  return definition;
}

/** Linux refuses a variable of over 128 KB, and one with a NUL. */
const MAX_FEEDBACK_LENGTH = 30_000;

export function environmentOf(env: Record<string, unknown> | undefined, feedback?: string) {
  const all = Object.entries(env ?? {}).map(([name, value]) => [name, asText(value)]);
  if (feedback)
    all.push(['CAIRN_FEEDBACK', feedback.replaceAll('\0', '').slice(0, MAX_FEEDBACK_LENGTH).toWellFormed()]);
  return all.length > 0 ? (Object.fromEntries(all) as Record<string, string>) : undefined;
}
