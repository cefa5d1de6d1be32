// Questions you about a plan, one decision at a time, and keeps what was settled as a memory for later runs.
import { ask, board, conversation, workflow } from 'cairnflow';
import { DATA_RULE, fence } from 'cairnflow/patterns';
import { z } from 'zod';

const Input = z.object({
  topic: z.string().min(1).optional().describe('The plan or idea. Without it, you are asked.'),
  questions: z.int().min(1).max(50).default(10).describe('How many questions at most.'),
  web: z.boolean().default(false).describe('Let the interviewer search the web.'),
});

const Question = z.object({
  question: z.string().describe('One question, and in a sentence what depends on it.'),
  recommendation: z.string().describe('The answer that you would give.'),
});
const Next = Question.extend({ done: z.boolean().describe('True if no question is left that would change the plan.') });

export default workflow(
  { name: 'grill-me', description: 'Questions you about a plan until its decisions are made.', input: Input },
  async ({ topic: given, questions, web }) => {
    const topic = given ?? (await ask('What plan or idea should be questioned?', { label: 'topic' }));
    const memories = await board.read({ kind: 'memory', search: topic, limit: 5 });
    const interviewer = conversation({ sandbox: web ? 'readonly-web.json' : 'readonly' });

    let next = await interviewer.send(
      [
        'Interview the author of a plan, as the colleague who finds the hole before production does. Your aim is that they could build it with no decision left to make.',
        fence('The plan', topic),
        fence(
          'Notes from earlier work',
          memories.map(({ title, text }) => ({ title, text })),
        ),
        DATA_RULE,
        `First read the code that it touches${web ? ', and search the web for how others fared with it' : ''}. Never ask what you can look up. Ask one question at a time, starting with the decision that most others depend on. Prefer a concrete case ("two people save at once: who wins?") to a general one. Press on an answer that is vague, or that contradicts the code or an earlier answer.`,
      ].join('\n\n'),
      { label: 'prepare 1', schema: Question },
    );

    const transcript: { question: string; answer: string }[] = [];
    for (let round = 1; ; round++) {
      const { question, recommendation } = next;
      const text = `${question}\n\nRecommended: ${recommendation}\n\nAnswer "stop" to finish.`;
      const answer = await ask(text, { label: `question ${round}`, default: recommendation });
      const isStop = /^\s*stop\W*$/i.test(answer);
      transcript.push({ question, answer: isStop ? '(not answered)' : answer });
      if (isStop || round === questions) break;
      const reply = await interviewer.send(
        `Their answer:\n${answer}\n\nAsk the next question, or say that you are done. You have ${questions - round} left.`,
        { label: `prepare ${round + 1}`, schema: Next },
      );
      if (reply.done) break;
      next = reply;
    }

    const summary = await interviewer.send(
      `${fence('The whole interview', transcript)}\n\nWrite it up in Markdown for someone who was not there: the plan as it now stands, each decision with its reason, the risks that were accepted, and what is still open. Only what they answered is a decision: a recommendation of yours is not.`,
      { label: 'summary' },
    );
    const title = topic.replace(/\s+/g, ' ').slice(0, 100);
    await board.write({ kind: 'memory', type: 'interview', title, text: summary, value: transcript });
    return summary;
  },
);
