// Cuts a requirements document into issues that can each be picked up alone, and files them after your yes.
import { agent, approve, board, CairnError, exec, isSimulated, phase, Rejected, workflow } from 'cairnflow';
import { DATA_RULE, fence, refine } from 'cairnflow/patterns';
import { z } from 'zod';

const REVISIONS = 2;
const READ = 'process.stdout.write(fs.readFileSync(process.argv[1]))';

const Input = z.object({
  prd: z.string().min(1).optional().describe('Its file. The default is the newest that write-a-prd saved.'),
  github: z.boolean().default(false).describe('Also create each issue with `gh`.'),
});

const Issue = z.object({
  title: z.string().min(1).max(120),
  body: z.string().describe('Why it matters, what to build, where to start, and which requirements it meets.'),
  acceptance: z.array(z.string()).min(1),
  after: z.array(z.string()).describe('The exact titles of the issues above it that must be done first.'),
});
const Backlog = z.object({ issues: z.array(Issue).min(1).max(40) });

type Issue = z.infer<typeof Issue>;
type Backlog = z.infer<typeof Backlog>;

export default workflow(
  {
    name: 'prd-to-issues',
    description: 'Cuts a requirements document into issues, on the board or on GitHub.',
    input: Input,
    phases: ['Split', 'File'],
  },
  async ({ prd: given, github }) => {
    phase('Split');
    const prd = given ?? (await board.read({ kind: 'artifact', type: 'prd', limit: 1 }))[0]?.path;
    const hint = 'Start a new run with --prd FILE, or run write-a-prd first.';
    if (!prd) throw new CairnError('WORKFLOW_FAILED', 'There is no requirements document.', { hint });
    const { stdout: requirements } = await exec({ label: `read ${prd}` })`node -e ${READ} -- ${prd}`;
    if (!requirements.trim()) throw new CairnError('WORKFLOW_FAILED', `${prd} is empty.`, { hint });
    const repository = github && !isSimulated() ? (await exec`gh repo view --json url --jq .url`).stdout : undefined;

    const task = [
      'Cut these requirements into issues for this repository. Read the code that they touch.',
      fence('The requirements', requirements),
      DATA_RULE,
      'Each issue is a thin slice through every layer that it needs, which can be merged and shown alone in a day or two: never "the backend" and "the tests". Write it for someone who has not read the document. Its acceptance criteria are behaviour that can be observed. Make an open question that blocks work an issue of its own. Put the issues in the order of work, with as few dependencies as are true.',
    ].join('\n\n');
    const draft = await refine<Backlog>(task, {
      label: 'split',
      schema: Backlog,
      sandbox: 'readonly',
      rounds: 2,
      criteria: 'Every requirement is in an issue, no two overlap, and each depends only on issues above it.',
    });
    const objection = draft.verdict === 'undecided' ? 'Its review failed.' : draft.reviews.at(-1)!.feedback;
    const label = `File the issues ${repository ? `at ${repository}` : 'on the board'}`;
    const { issues } = await agree(draft.value, draft.verdict === 'accepted' ? '' : objection, task, label);
    if (isSimulated()) return `A real run would file these:\n${issues.map(({ title }) => `- ${title}`).join('\n')}`;

    phase('File');
    const references = new Map<string, string>();
    const lines = [];
    for (const issue of issues) {
      const { title } = issue;
      const after = issue.after.map((other) => references.get(other) ?? other);
      const text = render({ ...issue, after });
      const create = exec({ label: `create ${title}`, once: true, stdin: text });
      const url =
        repository && (await create`gh issue create --repo ${repository} --title ${title} --body-file -`).stdout;
      const { id } = await board.write({
        kind: 'issue',
        scope: 'project',
        about: prd,
        title,
        text,
        value: { after, url },
      });
      references.set(title, url || id);
      lines.push(`- ${url || id} ${title}`);
    }
    return lines.join('\n');
  },
);

/** A no with a note asks for a revision. A bare no ends the run. */
async function agree(backlog: Backlog, objection: string, task: string, label: string): Promise<Backlog> {
  const warning = objection && `> The critic did not accept the first version: ${objection}\n\n`;
  for (let revision = 1; ; revision++) {
    try {
      const text = backlog.issues.map((issue) => `## ${issue.title}\n\n${render(issue)}`).join('\n\n');
      await approve(label, { proposal: warning + text });
      return backlog;
    } catch (error) {
      if (!(error instanceof Rejected) || !error.note || revision > REVISIONS) throw error;
      backlog = await agent(
        `${task}\n\n${fence('The issues so far', backlog)}\n\nTheir owner asks for this. Change nothing else:\n${error.note}`,
        { label: `revision ${revision}`, sandbox: 'readonly', schema: Backlog },
      );
    }
  }
}

function render({ body, acceptance, after }: Issue): string {
  const criteria = acceptance.map((criterion) => `- [ ] ${criterion}`).join('\n');
  return [body, criteria, ...after.map((other) => `Blocked by ${other}`)].join('\n\n');
}
