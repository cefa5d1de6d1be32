import { isRecord } from '../../core/json.ts';
import { noSuchStepAmong } from '../graph/step-names.ts';
import { expression, literal, outputOf } from '../graph/templates.ts';

const PLACEHOLDER = /(\$\{[^{}]+\})/;

/** Turns dotted paths into earlier outputs, such as `plan.task_id`, into expressions. */
export class Placeholders {
  /** Those that were named as `inputs.NAME`. */
  readonly inputs = new Set<string>();
  readonly #ids: Set<string>;
  readonly #longestId: number;
  readonly #noSuchStep: (id: string) => string;

  constructor(ids: string[]) {
    this.#ids = new Set(ids);
    this.#longestId = ids.reduce((most, id) => Math.max(most, id.length), 0);
    this.#noSuchStep = noSuchStepAmong(this.#ids);
  }

  /** The template for a value. A `${...}` that names no step or input stays as it is, and `onUnknown` hears of it. */
  fill(value: unknown, onUnknown: (message: string) => void): unknown {
    if (Array.isArray(value)) return value.map((item) => this.fill(item, onUnknown));
    if (isRecord(value))
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, this.fill(item, onUnknown)]));
    if (typeof value !== 'string') return value;
    const fillPart = (part: string, index: number) => {
      const path = index % 2 === 1 ? part.slice(2, -1).trim() : '';
      const source = this.source(path);
      if (!source && path.includes('.')) onUnknown(`${part} stays as it is. ${this.explain(path)}`);
      return source ? expression(source) : literal(part);
    };
    return value.split(PLACEHOLDER).map(fillPart).join('');
  }

  /** The source of the expression for a path. If `lenient`, a field that is absent gives null in place of an error. */
  source(path: string, { lenient = false } = {}): string | undefined {
    const names = path.split('.');
    // An id may have dots of its own.
    const leading = names.slice(0, this.#longestId + 1);
    const length = leading.findLastIndex((_, index) => this.#ids.has(names.slice(0, index + 1).join('.'))) + 1;
    if (length === 0 && names[0] !== 'inputs') return undefined;
    if (length === 0 && names[1]) this.inputs.add(names[1]);
    const holder = length === 0 ? 'inputs' : outputOf(names.slice(0, length).join('.'));
    const keys = names.slice(length || 1).map((name) => (/^\d+$/.test(name) ? Number(name) : JSON.stringify(name)));
    if (!lenient || keys.length === 0) return holder + keys.map((key) => `[${key}]`).join('');
    return `${holder}${keys.map((key) => `[?${key}]`).join('')}.orValue(null)`;
  }

  has(id: string): boolean {
    return this.#ids.has(id);
  }

  explain(path: string): string {
    return this.#noSuchStep(path.split('.')[0]!);
  }
}
