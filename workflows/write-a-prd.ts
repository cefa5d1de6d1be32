// Turns an idea into a product requirements document: a few questions, a draft and its critic, then your yes.
import { agent, approve, ask, board, exec, isSimulated, phase, Rejected, workflow } from 'cairnflow';
import { DATA_RULE, fence, refine } from 'cairnflow/patterns';
import { z } from 'zod';

const REVISIONS = 2;
const REFUSE_EXISTING = `if (fs.existsSync(process.argv[1])) { console.error('That file exists. Give another --to.'); process.exit(1); }`;
const CREATE = `const file = process.argv[1];
fs.mkdirSync(path.dirname(file), { recursive: true });
fs.writeFileSync(file, fs.readFileSync(0), { flag: 'wx' });`;

const Input = z.object({
  idea: z.string().min(1).optional().describe('What to build, and why. Without it, you are asked.'),
  questions: z.int().min(0).max(20).default(4).describe('How many questions you are asked at most.'),
  to: z.string().min(1).optional().describe('The file to create. The default is in docs/prd/.'),
});

export default workflow(
  {
    name: 'write-a-prd',
    description: 'Turns an --idea into a requirements document that you approve.',
    input: Input,
    phases: ['Interview', 'Draft', 'Save'],
  },
  async ({ idea: given, questions, to }) => {
    phase('Interview');
    const idea = given ?? (await ask('What should be built, for whom, and why?', { label: 'idea' }));
    const words = idea.toLowerCase().match(/[\p{L}\p{N}]{1,30}/gu) ?? ['prd'];
    const path = to ?? `docs/prd/${words.slice(0, 6).join('-')}.md`;
    await exec({ label: `${path} is free` })`node -e ${REFUSE_EXISTING} -- ${path}`;
    const memories = await board.read({ kind: 'memory', search: idea, limit: 5 });
    const notes = memories.map(({ title, text }) => ({ title, text }));
    const background = `${fence('The idea', idea)}\n\n${fence('Notes from earlier work', notes)}`;
    const answers = questions > 0 ? await interview(background, questions) : [];

    phase('Draft');
    const task = [
      'Write a product requirements document in Markdown. Read the code first, so that it starts from what exists and uses its words.',
      background,
      fence("Its owner's answers", answers),
      DATA_RULE,
      'Give it a title and these sections: Problem, Users, Goals and how they are measured, Non-goals, Requirements, Risks, Open questions. Number the requirements R1, R2 and so on, each with a test of acceptance that someone could run, and cover errors, permissions and existing data. Say what must be true, not how to build it. Invent no figure, date or research: what you do not know is an open question. Answer with the document alone.',
    ].join('\n\n');
    const draft = await refine(task, {
      label: 'draft',
      sandbox: 'readonly',
      rounds: 2,
      criteria:
        'Two engineers would build the same thing from it, and it contradicts neither the answers nor the code.',
    });
    const objection = draft.verdict === 'undecided' ? 'Its review failed.' : draft.reviews.at(-1)!.feedback;
    const text = await agree(draft.value, draft.verdict === 'accepted' ? '' : objection, task, path);
    if (isSimulated()) return `A real run would write ${path}.`;

    phase('Save');
    await exec({ label: `write ${path}`, once: true, stdin: `${text}\n` })`node -e ${CREATE} -- ${path}`;
    const title = idea.replace(/\s+/g, ' ').slice(0, 100);
    await board.write({ kind: 'artifact', type: 'prd', scope: 'project', title, path });
    await board.write({ kind: 'memory', type: 'prd', title, text });
    return `Wrote ${path}. Next: \`cairn run prd-to-plan\` or \`cairn run prd-to-issues\`.`;
  },
);

async function interview(background: string, most: number) {
  const Question = z.object({ question: z.string(), recommendation: z.string() });
  const { questions } = await agent(
    `You are about to write the requirements for an idea. Read the code that it touches.\n\n${background}\n\n${DATA_RULE}\n\nList the questions that only its owner can answer and whose answers would change what is built, the weightiest first, each with the answer that you recommend. Ask nothing that the code or the notes settle.`,
    { label: 'questions', sandbox: 'readonly', schema: z.object({ questions: z.array(Question).max(most) }) },
  );
  const answers = [];
  for (const [index, { question, recommendation }] of questions.entries()) {
    const options = { label: `question ${index + 1}`, default: recommendation };
    answers.push({ question, answer: await ask(`${question}\n\nRecommended: ${recommendation}`, options) });
  }
  return answers;
}

/** A no with a note asks for a revision. A bare no ends the run. */
async function agree(text: string, objection: string, task: string, path: string): Promise<string> {
  const warning = objection && `> The critic did not accept the first version: ${objection}\n\n`;
  for (let revision = 1; ; revision++) {
    try {
      await approve(`Save ${path}`, { proposal: warning + text });
      return text;
    } catch (error) {
      if (!(error instanceof Rejected) || !error.note || revision > REVISIONS) throw error;
      text = await agent(
        `${task}\n\n${fence('The draft so far', text)}\n\nIts owner asks for this. Change nothing else:\n${error.note}`,
        { label: `revision ${revision}`, sandbox: 'readonly' },
      );
    }
  }
}
