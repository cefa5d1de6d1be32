import { randomBytes, randomUUID } from 'node:crypto';
import { badUsage, CairnError } from '../../core/errors.ts';
import { TriggerTable } from '../../journal/triggers.ts';
import { TriggerFiles } from '../../triggers/files.ts';
import type { Routine, RoutineData, Routines } from '../../triggers/routine.ts';
import { checkDeliveryId } from '../../triggers/webhook.ts';
import type { Context, Store } from '../context.ts';
import type { InputOf } from '../operation.ts';
import { checkConfirmations } from '../remote.ts';
import { addTrigger, findTrigger, tableIfAny } from '../triggers/find.ts';
import { type JobRequest, planJob, viewJob } from '../triggers/job.ts';
import { deliver, type Receipt } from './deliver.ts';
import { EVENT_FIELDS } from './index.ts';

export type RoutineView = ReturnType<typeof view>;

const MIN_SECRET_LENGTH = 16;

/** A new secret is in this result, and in no other. */
export async function create(request: InputOf<typeof EVENT_FIELDS> & JobRequest, context: Context) {
  const { kind = 'api', event = [], match: tests = [], map = [], secretEnv, ...asked } = request;
  const { store } = context;
  const secret = secretEnv === undefined ? randomBytes(32).toString('hex') : secretIn(secretEnv, context);
  const wanted = pairs(tests, '--match', 'PATH=VALUE');
  const valuesOf = (path: string) => wanted.filter(([each]) => each === path).map(([, value]) => value);
  const match = Object.fromEntries(wanted.map(([path]) => [path, valuesOf(path)]));
  const events = event.flatMap((names) => names.split(',').map((name) => name.trim()));
  const mapped = Object.fromEntries(pairs(map, '--map', 'NAME=PATH'));
  const { name, job } = await planJob(asked, context, { ownFields: EVENT_FIELDS, mapped });

  const table: Routines = new TriggerTable((await store.journal()).database, 'routine');
  const routine = await table.database.transaction(() => {
    const added = addTrigger(table, name, null, { job, kind, events, match });
    new TriggerFiles(store.stateDir).keepSecret(added.number, secret);
    return added;
  });
  return { ...view(routine), secret: secretEnv === undefined ? secret : null };
}

export async function list(store: Store): Promise<RoutineView[]> {
  return (await tableIfAny<RoutineData>('routine', store))?.all().map(view) ?? [];
}

export async function fire(
  request: { routine: string; payload?: unknown; event?: string; delivery?: string },
  { store, remote }: Context,
): Promise<Receipt> {
  const { routine: name, payload = {}, event, delivery: id = randomUUID() } = request;
  checkDeliveryId(id, '--delivery');
  const { table, trigger } = await findTrigger<RoutineData>('routine', name, store);
  if (remote) checkConfirmations(trigger.data.job.options, remote);
  return deliver(table, trigger, { id, event, payload }, store);
}

function secretIn(variable: string, { store, remote }: Context): string {
  if (remote) {
    throw new CairnError('FORBIDDEN', "A remote caller cannot use the server's variables.", {
      hint: 'Leave out `secretEnv`, and take the secret from the result.',
    });
  }
  const secret = store.env[variable]?.trim() ?? '';
  if (secret.length >= MIN_SECRET_LENGTH) return secret;
  // What was given is not repeated: it may be the secret itself.
  throw badUsage(
    `--secret-env must name a variable that holds at least ${MIN_SECRET_LENGTH} characters.`,
    'Set the variable, or leave the flag out to get a new secret.',
  );
}

function pairs(words: string[], flag: string, form: string): [string, string][] {
  return words.map((word) => {
    const at = word.indexOf('=');
    if (at < 1)
      throw badUsage(`${flag} ${word} is not of the form ${form}.`, 'A path has dots, as in issue.user.login.');
    return [word.slice(0, at).trim(), word.slice(at + 1)];
  });
}

function view({ name, data: { job, kind, events, match } }: Routine) {
  return { id: name, kind, path: `/hooks/${name}`, events, match, fromEvent: job.fromEvent ?? {}, ...viewJob(job) };
}
