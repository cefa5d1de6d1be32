import type { Agent, Settings, Turn } from '../../agents/agent.ts';
import { CairnError, hasCode } from '../../core/errors.ts';
import type { Json } from '../../core/json.ts';
import type { JsonSchema, Schema } from '../../core/schema/types.ts';
import { addUsage, NO_USAGE } from '../../core/usage.ts';
import type { Task } from '../../engine/task.ts';
import type { AttemptEvent, TurnJob } from '../../executors/executor.ts';
import { attemptOf, executorOf } from '../attempt.ts';
import { toStored } from '../stored-value.ts';
import { continuationPrompt, type Exchange, repairPrompt, withSchema, withTranscript } from './prompts.ts';

/** Above this, a task that the agent has visibly begun is not said again when it continues. */
const REPEATED_PROMPT_LENGTH = 20_000;
const KEPT_ANSWER_LENGTH = 200_000;

/** Where a call stands, as journaled for its next attempt and for the next turn of its conversation. */
export interface Checkpoint {
  agent: string;
  session?: Turn['session'];
  /** The result, by its place in the journal, of the turn whose session this one went on in. */
  after?: number;
  /** The agent has shown that it got the prompt. */
  begun?: boolean;
  /** It had begun in a session that cannot be continued, so some of its work may be in the files. */
  isAdrift?: boolean;
  /** An answer that failed the schema or a check, and why. */
  rejected?: { answer: string; problem: string; byCheck?: boolean };
}

/** Runs inside the attempt. If it throws `CHECK_FAILED`, the message goes back to the agent. */
export type Check = (task: Task, answer: unknown) => Promise<void> | void;

export interface Question {
  prompt: string;
  schema?: { given: Schema; json: JsonSchema };
  /** The earlier turns of its conversation. */
  earlier: readonly Exchange[];
  /** The session that holds exactly those turns, if one still does. */
  inherited?: Checkpoint;
  checks: Check[];
}

export interface Speaker {
  agent: Agent;
  settings: Settings;
  job: Omit<TurnJob, 'turn'>;
}

/** One attempt: says what the checkpoint calls for (the task, "go on" or "mend this") and checks the answer. */
export async function converse(
  task: Task,
  question: Question,
  { agent, settings: { policy: _policy, sandbox: _sandbox, ...settings }, job }: Speaker,
): Promise<unknown> {
  const { pass } = task;
  const { name } = job;
  const saved = task.record.checkpoint as Checkpoint | undefined;
  const own = saved?.agent === name ? saved : undefined;
  const inherited = !own && question.inherited?.agent === name ? question.inherited : undefined;
  let checkpoint: Checkpoint = own ?? inherited ?? { agent: name };
  const save = (changes: Partial<Checkpoint>) =>
    task.note({ checkpoint: (checkpoint = { ...checkpoint, ...changes }) as unknown as Json });

  const follow = (event: AttemptEvent) => {
    const { session } = checkpoint;
    if (event.type === 'session' && agent.keepsSessions && event.id !== session?.id)
      save({ session: { id: event.id, at: event.at, usage: session?.usage ?? NO_USAGE } });
    else if (event.type === 'usage' && session)
      save({ session: { ...session, usage: addUsage(session.usage, event.usage) } });
    else if (event.type === 'activity' && !checkpoint.begun) save({ begun: true });
  };

  task.note({ agent: pass.toLabel(name), model: settings.model });
  if (inherited) save({});
  const prompt = nextPrompt(
    question,
    { ...checkpoint, begun: checkpoint.begun && !agent.savesLate },
    own !== undefined,
  );
  const turn = { ...settings, prompt, schema: question.schema?.json, session: checkpoint.session };
  const reply = await executorOf(pass)
    .turn(agent, { ...job, turn }, attemptOf(task, follow))
    .catch((error: unknown) => {
      const isLost = turn.session !== undefined && hasCode(error, 'AGENT_SESSION_LOST');
      if (isLost && checkpoint.begun) save({ isAdrift: true });
      // A session in which nothing happened is not worth going on in.
      if (isLost || (!checkpoint.begun && !checkpoint.rejected && !pass.ending)) save({ session: undefined });
      throw hasCode(error, 'AGENT_SESSION_LOST') && !isLost
        ? new CairnError('AGENT_FAILED', Object(error).message)
        : error;
    });
  if (typeof reply?.text !== 'string') throw new CairnError('AGENT_FAILED', `The adapter of ${name} gave no \`text\`.`);
  const answer = pass.secrets.mask(reply.text);
  const checked = async (value: unknown) => {
    try {
      for (const check of question.checks) await check(task, value);
      return value;
    } catch (error) {
      if (hasCode(error, 'CHECK_FAILED'))
        save({
          rejected: { answer: answer.slice(-KEPT_ANSWER_LENGTH), problem: Object(error).message, byCheck: true },
        });
      throw error;
    }
  };
  if (!question.schema) return checked(answer);

  const { readAnswer } = await import('../../core/schema/answer.ts');
  const reading = await readAnswer(answer, question.schema.given);
  if ('json' in reading)
    return toStored(
      question.schema.given,
      reading.json,
      (problems) => new CairnError('INVALID_OUTPUT', problems.join('; ')),
    ).then(checked);
  save({ rejected: { answer: answer.slice(-KEPT_ANSWER_LENGTH), problem: reading.problem } });
  throw new CairnError('INVALID_OUTPUT', `The answer of ${name} does not fit the schema. ${reading.problem}`, {
    hint: `See what it said with \`cairn logs ${pass.run.id} ${task.key}\`.`,
  });
}

function nextPrompt(
  { prompt, schema, earlier }: Question,
  { session, rejected, begun, isAdrift }: Checkpoint,
  isOwn: boolean,
): string {
  const task = withSchema(prompt, schema?.json);
  if (rejected) {
    const repair = repairPrompt(rejected.problem, schema?.json, rejected.byCheck);
    return session ? repair : withTranscript(repair, [...earlier, { prompt: task, answer: rejected.answer }]);
  }
  if (!session) return withTranscript(isAdrift ? continuationPrompt(task) : task, earlier);
  if (!isOwn) return task;
  return continuationPrompt(begun && task.length > REPEATED_PROMPT_LENGTH ? undefined : task);
}
