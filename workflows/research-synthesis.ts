// Splits a question into claims, researches each for and against, has each refuted, and answers from what stands.
import { agent, parallel, phase, workflow } from 'cairnflow';
import { DATA_RULE, type Evidence, fence, findings, refute } from 'cairnflow/patterns';
import { z } from 'zod';

const SIDES = {
  sources:
    'Find what the primary sources say about this claim: the specification, the code, the data, the paper. Follow a summary back to what it cites.',
  counterpoints:
    'Find the best case against this claim: contrary results, later corrections, and conditions under which it fails. Do not invent doubt where there is none.',
};

const Input = z.object({
  question: z.string().min(1),
  source: z.array(z.string()).default([]).describe('A file or URL to start from.'),
  scope: z.string().optional().describe('What to include or leave out.'),
  freshness: z.string().optional().describe('How recent the sources must be.'),
  claims: z.int().min(1).max(12).default(5).describe('How many claims at most, at five calls each.'),
  web: z.boolean().default(true).describe('With false, only files are read.'),
});

export default workflow(
  {
    name: 'research-synthesis',
    description: 'Answers a --question from sources, with each claim argued both ways and verified.',
    input: Input,
    phases: ['Scope', 'Investigate', 'Cross-check', 'Verify', 'Synthesize'],
  },
  async ({ question, source, scope, freshness, claims: maxClaims, web }) => {
    const sandbox = web ? 'readonly-web.json' : 'readonly';
    const brief = prompt(
      `The question: ${question}`,
      scope && `Its scope: ${scope}`,
      freshness && `Sources must be this recent: ${freshness}`,
      source.length > 0 && `Start from these:\n${bullets(source)}`,
      !web && 'There is no network. Use the files here.',
    );

    phase('Scope');
    const { claims } = await agent(
      prompt(
        'Split a question into the few claims on which its answer turns. Do no research yet.',
        brief,
        'Each is one sentence that stands alone and that a source could prove false. Include what the question takes for granted.',
      ),
      { label: 'scope', sandbox: 'readonly', schema: z.object({ claims: z.array(z.string()).min(1).max(maxClaims) }) },
    );

    phase('Investigate');
    const tasks = claims.flatMap((claim) => Object.entries(SIDES).map(([side, task]) => ({ claim, side, task })));
    const answers = await parallel(
      tasks.map(({ claim, side, task }) => async () => {
        const { summary, evidence } = await findings(
          prompt(
            task,
            brief,
            fence('The claim', claim),
            DATA_RULE,
            'In `summary`, say what each source says, its date, and whether it has a stake. Put in `evidence` only sources that you opened, each with a quote. If you found none or could not search, say so: your memory is no source. Leave `findings` empty.',
          ),
          { label: `${side} ${claims.indexOf(claim) + 1}`, sandbox },
        );
        return { claim, side, summary, evidence };
      }),
    );
    const notes = answers.filter((answer) => answer !== null);
    if (notes.length === 0) throw new Error('Every researcher failed, so there is no answer to give.');
    const evidence = notes.flatMap((note) => note.evidence);
    if (evidence.length === 0)
      throw new Error('No source was found. Name some with --source, or use an agent that can search the web.');

    phase('Cross-check');
    const conflicts = await agent(
      prompt(
        'Compare these research notes with each other.',
        brief,
        fence('The notes', notes),
        DATA_RULE,
        'List briefly where they contradict each other, where several sources go back to one, which are too old, and which conclusions go further than their quotes.',
      ),
      { label: 'cross-check', sandbox: 'readonly' },
    );

    phase('Verify');
    const cases = claims.map((title) => ({ title, research: notes.filter(({ claim }) => claim === title) }));
    const verdicts = await refute(cases, { label: 'verify', sandbox, context: prompt(brief, conflicts) });
    const results = verdicts.map(({ claim, verdict, votes }) => ({
      ...claim,
      verdict,
      reasons: votes.map(({ reason }) => reason),
    }));

    phase('Synthesize');
    const gaps = tasks.filter((_, index) => !answers[index]).map(({ side, claim }) => `No ${side} for: ${claim}`);
    const { summary } = await findings(
      prompt(
        'Answer a question from finished research, and add nothing from your own memory.',
        brief,
        fence('The claims and their verdicts', results),
        fence('The cross-check', conflicts),
        fence('Research that failed', gaps),
        DATA_RULE,
        'Write `summary` in Markdown: the answer and how sure it is, the reasons with their sources, the best case against it, and what would settle the rest. An undecided claim is unknown, not half true. Repeat in `evidence` the sources that you rely on, and leave `findings` empty.',
      ),
      { label: 'synthesis', requiresEvidence: true },
    );
    return prompt(
      summary,
      section(
        'Claims',
        results.map(({ title, verdict }) => `**${verdict}**: ${title}`),
      ),
      section('Sources', [...new Set(evidence.map(describe))]),
      section('Not covered', gaps),
    );
  },
);

function describe({ path, line, url, command, status }: Evidence): string {
  return `${path ? `\`${path}:${line}\`` : (url ?? command)} (${status})`;
}

function section(title: string, items: string[]) {
  return items.length > 0 && `## ${title}\n\n${bullets(items)}`;
}

function bullets(items: string[]): string {
  return items.map((item) => `- ${item}`).join('\n');
}

function prompt(...paragraphs: (string | false | undefined)[]): string {
  return paragraphs.filter(Boolean).join('\n\n');
}
