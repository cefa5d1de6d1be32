// Turns a requirements document into phases of tasks. After your yes it writes the plan and puts the tasks on the board.
import { agent, approve, board, CairnError, exec, isSimulated, phase, Rejected, workflow } from 'cairnflow';
import { DATA_RULE, fence, refine } from 'cairnflow/patterns';
import { z } from 'zod';

const REVISIONS = 2;
const READ = 'process.stdout.write(fs.readFileSync(process.argv[1]))';
const REFUSE_EXISTING = `if (fs.existsSync(process.argv[1])) { console.error('That file exists. Give another --to.'); process.exit(1); }`;
const CREATE = `const file = process.argv[1];
fs.mkdirSync(path.dirname(file), { recursive: true });
fs.writeFileSync(file, fs.readFileSync(0), { flag: 'wx' });`;

const Input = z.object({
  prd: z.string().min(1).optional().describe('Its file. The default is the newest that write-a-prd saved.'),
  to: z.string().min(1).optional().describe('The file to create. The default is beside the document.'),
});

const Task = z.object({
  title: z.string().min(1).max(120),
  work: z.string().describe('What to change, in which files, and which requirements it meets.'),
  proof: z.string().describe('The test or command that shows that it is done.'),
});
const Plan = z.object({
  approach: z.string().describe('The design, the alternative that you rejected and why, and the open risks.'),
  phases: z
    .array(z.object({ outcome: z.string(), tasks: z.array(Task).min(1).max(10) }))
    .min(1)
    .max(10),
});

type Plan = z.infer<typeof Plan>;

export default workflow(
  {
    name: 'prd-to-plan',
    description: 'Turns a requirements document into a phased plan, and tasks on the board.',
    input: Input,
    phases: ['Plan', 'Save'],
  },
  async ({ prd: given, to }) => {
    phase('Plan');
    const prd = given ?? (await board.read({ kind: 'artifact', type: 'prd', limit: 1 }))[0]?.path;
    const hint = 'Start a new run with --prd FILE, or run write-a-prd first.';
    if (!prd) throw new CairnError('WORKFLOW_FAILED', 'There is no requirements document.', { hint });
    const { stdout: requirements } = await exec({ label: `read ${prd}` })`node -e ${READ} -- ${prd}`;
    if (!requirements.trim()) throw new CairnError('WORKFLOW_FAILED', `${prd} is empty.`, { hint });
    const path = to ?? `${prd.replace(/\.\w+$/, '')}.plan.md`;
    await exec({ label: `${path} is free` })`node -e ${REFUSE_EXISTING} -- ${path}`;

    const task = [
      'Plan how to build these requirements in this repository. Read the code that they touch, and reuse what is there.',
      fence('The requirements', requirements),
      DATA_RULE,
      'Let the first phase be the thinnest path that works from end to end, and meet the greatest unknown early. Each phase leaves the product working, with an outcome that can be shown. Each task is one change that can be reviewed alone. Include migration and the way back where stored data changes. Plan nothing that the requirements do not ask for.',
    ].join('\n\n');
    const draft = await refine<Plan>(task, {
      label: 'plan',
      schema: Plan,
      sandbox: 'readonly',
      rounds: 2,
      criteria:
        'Every requirement has a task, no task needs a later one, and the files that it calls existing do exist.',
    });
    const objection = draft.verdict === 'undecided' ? 'Its review failed.' : draft.reviews.at(-1)!.feedback;
    const plan = await agree(draft.value, draft.verdict === 'accepted' ? '' : objection, task, path);
    if (isSimulated()) return `A real run would write ${path}, and put its tasks on the board.`;

    phase('Save');
    await exec({ label: `write ${path}`, once: true, stdin: `${render(plan)}\n` })`node -e ${CREATE} -- ${path}`;
    const { id: about } = await board.write({ kind: 'artifact', type: 'plan', scope: 'project', about: prd, path });
    const tasks = plan.phases.flatMap((each, index) => each.tasks.map((one) => ({ ...one, phase: index + 1 })));
    for (const { title, work, ...value } of tasks)
      await board.write({ kind: 'task', scope: 'project', about, title, text: work, value });
    return `Wrote ${path}. \`cairn board read --kind task --about ${about}\` lists its tasks.`;
  },
);

/** A no with a note asks for a revision. A bare no ends the run. */
async function agree(plan: Plan, objection: string, task: string, path: string): Promise<Plan> {
  const warning = objection && `> The critic did not accept the first version: ${objection}\n\n`;
  for (let revision = 1; ; revision++) {
    try {
      await approve(`Save ${path}`, { proposal: warning + render(plan) });
      return plan;
    } catch (error) {
      if (!(error instanceof Rejected) || !error.note || revision > REVISIONS) throw error;
      plan = await agent(
        `${task}\n\n${fence('The plan so far', plan)}\n\nIts owner asks for this. Change nothing else:\n${error.note}`,
        { label: `revision ${revision}`, sandbox: 'readonly', schema: Plan },
      );
    }
  }
}

function render({ approach, phases }: Plan): string {
  const parts = phases.flatMap(({ outcome, tasks }, index) => [
    `## Phase ${index + 1}: ${outcome}`,
    ...tasks.map(({ title, work, proof }) => `### ${title}\n\n${work}\n\nDone when: ${proof}`),
  ]);
  return ['# Plan', approach, ...parts].join('\n\n');
}
