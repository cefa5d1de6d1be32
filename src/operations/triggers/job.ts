import { badUsage, CairnError } from '../../core/errors.ts';
import { isRecord } from '../../core/json.ts';
import type { Project } from '../../core/project.ts';
import { fromJsonText } from '../../core/result.ts';
import { toJsonSchema } from '../../core/schema/json-schema.ts';
import { sample } from '../../core/schema/sample.ts';
import { shapesOf } from '../../core/schema/shapes.ts';
import { didYouMean } from '../../core/suggest.ts';
import { openWorkflow } from '../../formats/load.ts';
import { TriggerFiles } from '../../triggers/files.ts';
import { type Job, withSecretsMasked } from '../../triggers/job.ts';
import type { Context } from '../context.ts';
import { planLaunch } from '../launch.ts';
import type { InputOf } from '../operation.ts';
import { givenOptions, newRunId, toKebabCase } from '../running.ts';
import { JOB_FIELDS } from './fields.ts';

export type JobRequest = InputOf<typeof JOB_FIELDS>;

/**
 * Checks a job as `cairn run` would, so that it fails now and not when nobody watches. `ownFields` are the command's
 * other flags. With `mapped`, events start it, and give those inputs.
 */
export async function planJob(
  request: JobRequest,
  context: Context,
  { ownFields, mapped }: { ownFields: object; mapped?: Record<string, string> },
): Promise<{ name: string; job: Job }> {
  const { workflow, arguments: given = [], prompt, id: name = newRunId(), input, ...options } = request;
  checkRequest(request, name, mapped ?? {}, context);
  const { store } = context;
  const event = workflow && mapped ? await eventInputs(workflow, mapped, await store.project()) : undefined;
  if (event && input !== undefined && !isRecord(input))
    throw badUsage('An event can only add to an input that is an object.', 'Give --input as {"NAME": VALUE}.');

  if (prompt !== undefined) await store.journal();
  const flags = [...Object.keys({ ...ownFields, ...JOB_FIELDS }).map(toKebabCase), 'json', 'cwd'];
  const plan = await planLaunch(
    {
      id: `${name}-${newRunId()}`,
      workflow: workflow ?? new TriggerFiles(store.stateDir).promptWorkflow(),
      input: prompt === undefined ? (event ? { ...event.standIns, ...(input as object) } : input) : { prompt },
      words: given.length > 0 ? { given, flags } : undefined,
      options: givenOptions(options, context),
    },
    context,
  ).catch((error: CairnError) => {
    // A prompt's file is Cairn's own, and no place to send a person to.
    throw prompt === undefined ? error : Object.assign(error, { place: undefined });
  });
  const { file, packages: _atEachStart, ...kept } = plan.options;
  const checked = fromJsonText(plan.inputJson);
  for (const later of Object.keys(event?.paths ?? {})) Reflect.deleteProperty(checked as object, later);
  const subject = prompt === undefined ? { file, input: checked, fromEvent: event?.paths } : { prompt };
  return { name, job: withSecretsMasked({ ...subject, options: kept }, plan.secrets) };
}

export function viewJob({ file, prompt, input, options: { sandbox, ...options } }: Job) {
  return {
    workflow: file ?? null,
    prompt: prompt ?? null,
    input: input ?? null,
    options: { ...options, ...(sandbox && { sandbox: sandbox.name }) },
  };
}

function checkRequest({ workflow, prompt, input }: JobRequest, name: string, mapped: object, { remote }: Context) {
  if (!/^[a-z\d][\w-]{0,63}$/i.test(name))
    throw badUsage(`"${name}" cannot be the id.`, 'Use up to 64 letters, digits, - and _.');
  if (workflow?.startsWith('-'))
    throw badUsage(
      `${workflow} is no flag of the command, and a workflow comes before its inputs.`,
      'Add --help for the flags.',
    );
  if ((workflow === undefined) === (prompt === undefined) || !(workflow ?? prompt)!.trim())
    throw badUsage('Give either a workflow or a prompt.', 'Name a file or a workflow, or write --prompt "TEXT".');
  if (prompt === undefined) return;
  if (input !== undefined || Object.keys(mapped).length > 0)
    throw badUsage('A prompt has no inputs.', 'Write them into the prompt, or name a workflow.');
  if (remote) {
    throw new CairnError('FORBIDDEN', 'A remote caller can start only workflows of the project.', {
      hint: 'Name a workflow, or give the command in a terminal.',
    });
  }
}

/** The inputs that events will give, if any, and values that stand in for them while the rest is checked. */
async function eventInputs(reference: string, mapped: Record<string, string>, project: Project) {
  const loaded = await openWorkflow(reference, project);
  const { input: schema, name } = loaded.workflow.meta;
  const root = schema && toJsonSchema(schema);
  const known = root ? shapesOf(root, root).flatMap(({ properties = {} }) => Object.keys(properties)) : [];
  const takes = (input: string) => !loaded.takesArguments && (known.includes(input) || !root);
  const unknown = Object.keys(mapped).find((input) => !takes(input));
  if (unknown !== undefined)
    throw badUsage(`${name} has no input "${unknown}".`, `${didYouMean(unknown, known)}Name one that it has in --map.`);

  const paths = { ...(takes('payload') && { payload: '' }), ...mapped };
  if (Object.keys(paths).length === 0) return undefined;
  const samples = Object.entries(root ? Object(sample(root, name)) : {});
  return { paths, standIns: Object.fromEntries(samples.filter(([input]) => Object.hasOwn(paths, input))) };
}
