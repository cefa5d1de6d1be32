/*
 * The graph model is the native file as plain JSON, so `cairn convert` only prints it. docs/graphs.md describes it.
 *
 * To read another tool's files, add a row to `dialects.ts` whose `translate` gives a `Graph`:
 * - Report the document's faults with `context.report`, by their path in it, and go on. What you return is checked like
 *   a native file, and those problems are placed by the same path, so keep the steps in their order where you can.
 * - A step without `needs` follows the one above it. Give `needs: []` to a root, and every dependency to the others.
 * - Every text is a template. Pass foreign text through `literal`, and make expressions with `expression` and
 *   `outputOf` (templates.ts). `earlier` holds the outputs of all the steps that a step follows, by id.
 * - `if` skips only its own step. `halt` ends the graph, `concurrency` limits it, and `backOff` shapes `retries`.
 * - A step that is settled from outside is a `wait`, `ask` or `approve`.
 * - What no kind can say needs a new one: a small module in `kinds/`, and a line in `kinds/index.ts`.
 */
import type { z } from 'zod';
import type { Project } from '../../core/project.ts';
import type { SourceFiles } from '../source-files.ts';
import type { KindName, KINDS } from './kinds/index.ts';
import type { Report } from './problems.ts';
import type { CONTROL_FIELDS, graphSchema } from './schema.ts';

export type Graph = Omit<z.input<typeof graphSchema>, 'steps'> & { steps: GraphStep[] };

export type GraphStep = Control & Action;

/** What a step does: the key of one kind, and that kind's options. */
export type Action = { [Name in KindName]: z.input<z.ZodObject<(typeof KINDS)[Name]['fields']>> }[KindName];

/** When a step runs, and what follows from its result. */
export type Control = Omit<z.input<z.ZodObject<typeof CONTROL_FIELDS>>, 'check'> & { check?: string | Action };

export interface LoadContext {
  file: string;
  /** Whatever is read through this is part of the run's source. */
  files: SourceFiles;
  project: Project;
  /** It is only being checked, so no code that the file names may run. */
  checkOnly?: boolean;
}

export interface TranslationContext extends LoadContext {
  report: Report;
}
