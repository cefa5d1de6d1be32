import type { Json } from '../json.ts';
import { dropAbsentKeys, withDefaults } from './adjust.ts';
import { checkSchema } from './check-schema.ts';
import { type Matcher, matcherFor } from './matcher.ts';
import { describeErrors } from './problems.ts';
import type { JsonSchema, Validation } from './types.ts';
import { MAX_DEPTH, problemAt, show } from './values.ts';

// Listing every error tries each branch of a union to its end, which only a modest value can afford.
const FULL_REPORT = { values: 20_000, depth: 10 };

// The library compares every pair of items.
const MAX_UNIQUE_ITEMS = 10_000;

interface Survey {
  maxItems: number;
  values: number;
  depth: number;
  problems: string[];
}

export function validateJson(schema: JsonSchema, given: unknown): Validation {
  checkSchema(schema);
  const matcher = matcherFor(schema);
  const survey = newSurvey(matcher);
  const copy = copyJson(given, [], survey);
  if (survey.problems.length > 0) return { problems: survey.problems };
  try {
    const value = withDefaults(copy, matcher);
    if (matcher.matches(value)) return { value };
    const all = survey.values <= FULL_REPORT.values && survey.depth <= FULL_REPORT.depth;
    return { problems: describeErrors(matcher.errors(value, { all }), value, matcher.root) };
  } catch (error) {
    // The library passes errors as arguments, so about 100,000 of them overflow the stack.
    if (error instanceof RangeError) return { problems: ['too much of the value is wrong to list'] };
    throw error;
  }
}

/** The value as it stands if it passes, and otherwise without the nulls that stand for absent keys. */
export function withoutAbsentKeys(schema: JsonSchema, value: Json): Json {
  const matcher = matcherFor(schema);
  const survey = newSurvey(matcher);
  copyJson(value, [], survey);
  if (survey.problems.length > 0) return value;
  try {
    return matcher.matches(value) ? value : (dropAbsentKeys(value, matcher) as Json);
  } catch (error) {
    if (error instanceof RangeError) return value;
    throw error;
  }
}

function newSurvey({ keywords }: Matcher): Survey {
  return { maxItems: keywords.has('uniqueItems') ? MAX_UNIQUE_ITEMS : Infinity, values: 0, depth: 0, problems: [] };
}

/** A copy without `undefined` properties, noting whatever JSON cannot hold or is too large to check. */
function copyJson(value: unknown, path: PropertyKey[], survey: Survey): unknown {
  if (survey.problems.length > 0) return undefined;
  survey.values++;
  survey.depth = Math.max(survey.depth, path.length);
  if (value === null || typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value)) return value;
  const kind = Object.prototype.toString.call(value).slice('[object '.length, -1);
  if (kind !== 'Array' && kind !== 'Object') {
    const got = typeof value === 'object' ? `a ${kind}` : show(value);
    return survey.problems.push(problemAt(path, `expected a JSON value, got ${got}`));
  }
  if (path.length >= MAX_DEPTH) {
    return survey.problems.push(problemAt(path.slice(0, 1), `nested more than ${MAX_DEPTH} levels deep`));
  }
  if (Array.isArray(value) && value.length > survey.maxItems) {
    const problem = `a schema with uniqueItems takes lists of at most ${survey.maxItems} items, got ${value.length}`;
    return survey.problems.push(problemAt(path, problem));
  }
  const copyChild = (child: unknown, key: PropertyKey) => {
    path.push(key);
    const copy = copyJson(child, path, survey);
    path.pop();
    return copy;
  };
  if (Array.isArray(value)) return Array.from(value, copyChild);
  const present = Object.entries(value as object).filter(([, child]) => child !== undefined);
  return Object.fromEntries(present.map(([key, child]) => [key, copyChild(child, key)]));
}
