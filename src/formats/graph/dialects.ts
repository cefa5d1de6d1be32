import { isRecord } from '../../core/json.ts';
import { isApp } from '../cool/detect.ts';
import type { Graph, TranslationContext } from './model.ts';

type Data = Record<string, unknown>;

/** Another tool's format. */
interface Dialect {
  name: string;
  /** By shape alone, and loosely, so that a broken file gets the errors of its own format. */
  matches(data: Data): boolean;
  translate(data: Data, context: TranslationContext): Promise<Graph>;
}

/** A file that none of these matches is in Cairn's own format. */
const DIALECTS: Dialect[] = [
  {
    name: 'fulcrum',
    matches: (data) => someStepHas(data, 'step_id', 'step_type'),
    translate: async (data, context) => (await import('../fulcrum/translate.ts')).translateFulcrum(data, context),
  },
  {
    name: 'cool-workflow',
    matches: isApp,
    translate: async (data, context) => (await import('../cool/app.ts')).translateApp(data, context),
  },
  {
    name: 'wfm',
    matches: (data) =>
      someStepHas(data, 'taskSpec', 'approvalSpec') ||
      (!someStepHas(data, 'id') && ('key' in data || someStepHas(data, 'key'))),
    translate: async (data, context) => (await import('../wfm/translate.ts')).translateWfm(data, context),
  },
];

export function dialectOf(data: Data): Dialect | undefined {
  return DIALECTS.find(({ matches }) => matches(data));
}

function someStepHas({ steps }: Data, ...keys: string[]): boolean {
  return Array.isArray(steps) && steps.some((step) => isRecord(step) && keys.some((key) => key in step));
}
