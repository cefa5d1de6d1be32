import type { z } from 'zod';
import { isRecord } from '../../core/json.ts';
import type { Kind } from './kind.ts';
import { type KindName, KINDS } from './kinds/index.ts';
import type { Control } from './model.ts';
import type { PlannedAction } from './plan.ts';
import type { Report } from './problems.ts';
import { CONTROL_FIELDS } from './schema.ts';
import { keepFitting, unknownKey } from './shape.ts';

export interface ReadStep {
  control: Partial<Control>;
  action: PlannedAction;
  /** None of the fields that its kind needs is missing or wrong. */
  isWhole: boolean;
}

/** Finds a step's kind among `schemas`, and parts the fields that fit into those of that kind and the rest. */
export function readStep(given: unknown, schemas: Map<KindName, z.ZodObject>, report: Report): ReadStep | undefined {
  const kinds = [...schemas.keys()];
  if (!isRecord(given)) return void report([], `A step is a map with one of the keys ${kinds.join(', ')}.`);
  const [name, second] = Object.keys(given).filter((key) => schemas.has(key as KindName)) as KindName[];
  if (name === undefined) {
    const known = [...new Set([...schemas.values()].flatMap(({ shape }) => Object.keys(shape)))];
    const unknown = Object.keys(given).filter((key) => !known.includes(key) || key === 'prompt');
    const rest = known.filter((key) => key !== 'prompt');
    for (const key of unknown) report([key], unknownKey(key, rest), { atKey: true });
    return void report([], `The step does nothing. Give it one of ${kinds.join(', ')}.`);
  }
  if (second)
    return void report([second], `A step does one thing, and this has both \`${name}\` and \`${second}\`.`, {
      atKey: true,
    });

  const kind = KINDS[name] as Kind;
  const fitting = keepFitting<Record<string, unknown>>(schemas.get(name)!, given, report);
  const control: Record<string, unknown> = {};
  const step: Record<string, unknown> = {};
  for (const key in fitting)
    if (fitting[key] !== undefined) (key in CONTROL_FIELDS ? control : step)[key] = fitting[key];
  return { control, action: { kind, step, render: () => step, variables: new Set() }, isWhole: name in step };
}
