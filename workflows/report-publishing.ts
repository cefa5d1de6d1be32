// A child run drafts a report, a person approves it or asks for revisions, and exactly the approved bytes are published.
import { agent, approve, call, exec, isSimulated, phase, Rejected, workflow } from 'cairnflow';
import { DATA_RULE, fence, findings } from 'cairnflow/patterns';
import { z } from 'zod';

const REFUSE_EXISTING = `if (fs.existsSync(process.argv[1])) { console.error('That file exists. Give another --to.'); process.exit(1); }`;
const CREATE = `const file = process.argv[1];
const approved = fs.readFileSync(0);
fs.mkdirSync(path.dirname(file), { recursive: true });
fs.writeFileSync(file, approved, { flag: 'wx', flush: true });
if (!fs.readFileSync(file).equals(approved)) throw new Error('The file differs from what was approved.');
console.log(require('node:crypto').createHash('sha256').update(approved).digest('hex'));`;

const Brief = z.object({
  topic: z.string().min(1).default('The state of this project: what it does, what changed lately, and what is at risk'),
  audience: z.string().default('engineers who do not work on it'),
});

const Input = Brief.extend({
  to: z.string().min(1).default('report.md').describe('The file to create.'),
  revisions: z.int().min(0).max(20).default(2).describe('How often a no with a note brings a new version.'),
});

const drafting = workflow({ name: 'report-drafting', input: Brief }, async ({ topic, audience }) => {
  const brief = `The topic: ${topic}\nThe readers: ${audience}`;
  const [draft, sources] = await Promise.all([
    agent(
      `Draft a report from the files and the history of this repository.\n\n${brief}\n\nLead with the conclusion and what the readers should do about it. Give only the detail that they need in order to believe it.`,
      { label: 'draft', sandbox: 'readonly' },
    ),
    findings(
      `Gather the facts for a report from this repository.\n\n${brief}\n\nList in \`summary\` the facts and figures that bear on it, the unwelcome ones too, and cite each in \`evidence\`. Leave \`findings\` empty.`,
      { label: 'sources', requiresEvidence: 'checked' },
    ),
  ]);
  return agent(
    [
      `Finish a report.\n\n${brief}`,
      fence('The draft', draft),
      fence('Facts that were gathered apart from it, with checked evidence', sources),
      DATA_RULE,
      'Where they disagree, look at the file. Cite a source as path:line, and cut a statement that has none or mark it as opinion. Answer with the report alone, in Markdown: it will be published as you give it.',
    ].join('\n\n'),
    { label: 'compose', sandbox: 'readonly' },
  );
});

export default workflow(
  {
    name: 'report-publishing',
    description: 'Drafts a report on a --topic, and publishes exactly what you approve.',
    input: Input,
    phases: ['Draft', 'Approve', 'Publish'],
  },
  async ({ topic, audience, to, revisions }) => {
    phase('Draft');
    await exec({ label: `${to} is free` })`node -e ${REFUSE_EXISTING} -- ${to}`;
    let text = await call(drafting, { topic, audience });

    phase('Approve');
    for (let revision = 1; ; revision++) {
      text = `${text.trim()}\n`;
      try {
        await approve(`Publish ${to}`, { proposal: text });
        break;
      } catch (error) {
        if (!(error instanceof Rejected) || !error.note || revision > revisions) throw error;
        text = await agent(
          `Revise a report for ${audience}.\n\n${fence('The report', text)}\n\nIts owner asks for this:\n${error.note}\n\nCheck any new statement against the repository, and change nothing else. Answer with the whole report alone.`,
          { label: `revision ${revision}`, sandbox: 'readonly' },
        );
      }
    }

    if (isSimulated()) return { path: null, sha256: null };

    // The bytes come from the journal and not from a draft on disk, so nothing can change them after the yes.
    phase('Publish');
    const { stdout: sha256 } = await exec({ label: 'publish', once: true, stdin: text })`node -e ${CREATE} -- ${to}`;
    return { path: to, sha256 };
  },
);
