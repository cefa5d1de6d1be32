import type { Schema } from './schema/types.ts';

export interface WorkflowMeta<Input extends Schema | undefined = Schema | undefined, Output = Schema | undefined> {
  name: string;
  version?: string;
  description?: string;
  input?: Input;
  output?: Output;
  /** The titles of its phases, to show before they begin. */
  phases?: string[];
}

/** An async function with a name. Every file format loads into one. */
export interface Workflow<Input = unknown, Output = unknown> {
  readonly meta: WorkflowMeta;
  run(input: Input): Output | Promise<Output>;
  /** The file that defined it, whose edits count as edits of the workflow. */
  readonly definedIn?: string;
}

/** The text that a workflow was loaded from. */
export interface Source {
  hash: string;
  /** By path relative to the project. A workflow that a program handed in has none. */
  files?: Record<string, string>;
}

export interface LoadedWorkflow {
  workflow: Workflow;
  source: Source;
  /** The agent calls that can be read from the source, for checking before anything runs. */
  calls?: PlannedCall[];
  /** It reads `process.argv` and has no input. */
  takesArguments?: boolean;
}

export interface PlannedCall {
  place: string;
  /** The options whose values are literals. */
  options: Record<string, unknown>;
  /** Whether the source shows for certain which agent it uses. */
  certain: boolean;
  /** It carries out its first skill, whose contract may choose its sandbox. */
  isSkill?: boolean;
}

export function isWorkflow(value: unknown): value is Workflow {
  const { meta, run } = Object(value);
  return typeof run === 'function' && typeof meta?.name === 'string';
}
