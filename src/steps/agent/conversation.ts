import type { StepRecord } from '../../core/history.ts';
import { mutex } from '../../core/mutex.ts';
import type { Infer, Schema } from '../../core/schema/types.ts';
import { textOrJson } from '../../core/text.ts';
import { Branch } from '../../engine/branch.ts';
import { perPass } from '../../engine/pass.ts';
import { askAgent } from './agent.ts';
import type { Checkpoint } from './dialogue.ts';
import type { AgentOptions } from './options.ts';
import type { Exchange } from './prompts.ts';

export interface Conversation<Answer = string> {
  send<const S extends Schema>(prompt: string, options: AgentOptions & { schema: S }): Promise<Infer<S>>;
  send(prompt: string, options?: AgentOptions): Promise<Answer>;
}

/** The turns, by their result's place in the journal, whose session has moved on since. */
const continuedTurnsOf = perPass(
  ({ history }) => new Set([...history.steps.values()].map((step) => checkpointOf(step)?.after)),
);

/** A series of agent calls that remember each other. Turns go one at a time, and one that fails is left out. */
export function conversation<const S extends Schema>(options: AgentOptions & { schema: S }): Conversation<Infer<S>>;
export function conversation(options?: AgentOptions): Conversation;
export function conversation(shared: AgentOptions = {}): Conversation<unknown> {
  let earlier: Exchange[] = [];
  let previous: StepRecord | undefined;
  const inTurn = mutex();

  const takeTurn = (prompt: string, options?: AgentOptions) =>
    askAgent(
      prompt,
      { ...shared, ...options },
      {
        earlier,
        inherited: previous && inheritSession(previous),
        after: previous && [previous.key, earlier.at(-1)!.answer],
        onAnswer(stored, record) {
          earlier = [...earlier, { prompt, answer: textOrJson(stored) }];
          previous = record;
        },
      },
    );

  return {
    send: (prompt: string, options?: AgentOptions) => inTurn(() => takeTurn(prompt, options)) as Promise<never>,
  };
}

/** A session is handed on once. After an edited or failed turn, it holds more than the conversation does. */
function inheritSession(previous: StepRecord): Checkpoint | undefined {
  const continued = continuedTurnsOf(Branch.current('send()').pass);
  const after = previous.result!.seq;
  const { agent, session } = checkpointOf(previous) ?? {};
  if (!agent || !session || continued.has(after)) return undefined;
  continued.add(after);
  return { agent, session, after };
}

function checkpointOf({ checkpoint }: StepRecord): Checkpoint | undefined {
  return checkpoint as Checkpoint | undefined;
}
