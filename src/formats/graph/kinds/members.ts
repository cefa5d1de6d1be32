import { isRecord } from '../../../core/json.ts';
import * as patterns from '../../../patterns/index.ts';
import { environmentOf, type Preparation, type StepContext } from '../kind.ts';
import { checkSettings, refuseCommandLine, withDefaults } from './agent.ts';
import { checkSpeaker, roleNamed } from './roles.ts';

const MEMBER_FIELDS = ['voters', 'judges', 'candidates', 'sides', 'mapper', 'reducer', 'chair', 'author', 'critic'];

/** At load: gives a pattern's step the graph's defaults, checks its agents, and looks up its members' roles. */
export function prepareTeam<Step extends object>(own: Step, preparation: Preparation): Step {
  const step = withDefaults(own as Record<string, unknown>, preparation);
  // The graph's defaults may have these, and they are for single calls.
  delete step.cwd;
  delete step.mcp;
  checkSettings(step, preparation);
  for (const field of MEMBER_FIELDS) {
    if (step[field] === undefined || step[field] === 'person') continue;
    step[field] = eachMember(step[field], (given, at) => {
      checkSpeaker(given, [field, ...at], preparation);
      return { ...given, role: roleNamed(given.role, [field, ...at, 'role'], preparation) };
    });
  }
  return step as Step;
}

/** A prepared step as the options of its pattern's function. */
export function optionsOf({ env, ...step }: Record<string, unknown>, { label, computes }: StepContext): never {
  if (computes('using')) refuseCommandLine(step.using);
  for (const field of MEMBER_FIELDS) {
    if (step[field] === undefined || step[field] === 'person') continue;
    step[field] = eachMember(step[field], ({ role, ...given }) =>
      role ? { ...given, role: patterns.role(role as never) } : given,
    );
  }
  const given = Object.entries({ ...step, label, env: environmentOf(env as never) });
  return Object.fromEntries(given.filter(([, value]) => value !== undefined)) as never;
}

function eachMember(given: unknown, change: (member: Record<string, unknown>, at: number[]) => unknown): unknown {
  const toMap = (each: unknown) => (isRecord(each) ? each : { using: each });
  if (Array.isArray(given)) return given.map((each, index) => change(toMap(each), [index]));
  return typeof given === 'number' ? given : change(toMap(given), []);
}
