import { z } from 'zod';
import type { BackOff } from '../../engine/effect.ts';
import type { Action, Control, TranslationContext } from '../graph/model.ts';
import type { Report } from '../graph/problems.ts';
import { expression } from '../graph/templates.ts';
import type { Definition } from './definition.ts';
import type { Placeholders } from './placeholders.ts';

/** What one of Fulcrum's step types means in a graph. */
export interface StepType<Shape extends z.ZodRawShape = z.ZodRawShape> {
  config: Shape;
  /** The keys of `config` in which `${...}` is plain text. */
  verbatim?: string[];
  /** The field of its output that a later step stores if it has no text of its own. */
  says?: string;
  /** That field sums up what came before it. */
  concludes?: boolean;
  /** It joins branches, and so runs if any of its dependencies ran. */
  joins?: boolean;
  /** Graph steps that follow each other. The last has the step's own id, and gives its output. */
  expand(config: z.output<z.ZodObject<Shape>>, job: Job): Part[];
}

export type Part = Action & Partial<Control>;

/** One step that is being translated. Its texts are templates. */
export interface Job {
  id: string;
  name: string;
  dependencies: string[];
  /** What the steps before it found or wrote, if any did. */
  material: string | undefined;
  /** The `artifact_type` of that, if it is one artifact. */
  materialType: string | undefined;
  attempts: { timeout?: string; retries?: number; backOff?: BackOff };
  definition: Definition;
  /** Some step of the definition is a loop, so this one may run again. */
  hasLoop: boolean;
  context: TranslationContext;
  placeholders: Placeholders;
  /** Paths start at its `config`. */
  report: Report;
  /** Makes another step wait for this graph step too. */
  precede(stepId: string, partId: string): void;
}

export function stepType<Shape extends z.ZodRawShape>(type: StepType<Shape>): StepType {
  return type as unknown as StepType;
}

export const optionalText = z.string().optional();

/** A number, or a placeholder that gives one. */
export const amount = z.union([z.int().min(1), z.string().regex(/\$\{/, 'It must be a whole number')]).optional();

export const RUN_ID = expression('workflow.run');

/** A value of the step's own result. */
export function own(path = ''): string {
  return expression(`self.output${path}`);
}

/** The first that is given and is not blank. */
export function firstOf(...texts: (string | undefined)[]): string | undefined {
  return texts.find((text) => text?.trim());
}
