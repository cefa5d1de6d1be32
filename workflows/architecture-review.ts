// Finds the repository's real areas, maps each, assesses the whole from six angles, and has the serious risks refuted.
import { agent, parallel, phase, workflow } from 'cairnflow';
import { classifyFindings, DATA_RULE, fence, findings, mergeFindings, rankFindings, refute } from 'cairnflow/patterns';
import type { Finding } from 'cairnflow/patterns';
import { z } from 'zod';

const ANGLES = {
  security: 'trust boundaries, who may do what, input that reaches a query, a shell or a page, and secrets',
  data: 'who owns each piece of state, transactions, races, retries that repeat an effect, and migrations',
  failure: 'what a crash, a timeout or a dead dependency leaves behind, and errors that are swallowed',
  scale: 'what grows without bound, what breaks first at ten times the load, and how an operator would notice',
  maintainability: 'dependency cycles, one rule kept in several places, and what cannot be changed or tested alone',
  domain: 'whether the code keeps the promises of its own documentation, and the rules of its field',
};

const Input = z.object({
  question: z.string().min(1).default('What are the most serious risks in this architecture?'),
  invariant: z.array(z.string()).default([]).describe('Something that must always hold.'),
  focus: z.string().optional().describe('The part or concern that matters most.'),
  areas: z.int().min(1).max(12).default(8).describe('How many areas to map at most.'),
  verify: z.int().min(0).default(15).describe('How many serious risks to verify at most, at three calls each.'),
});

const Area = z.object({ name: z.string(), paths: z.array(z.string()).min(1), purpose: z.string() });

export default workflow(
  {
    name: 'architecture-review',
    description: "Maps this repository's real areas, and reports its verified risks.",
    input: Input,
    phases: ['Discover', 'Map', 'Assess', 'Verify', 'Verdict'],
  },
  async ({ question, invariant, focus, areas: maxAreas, verify }) => {
    const brief = prompt(
      `The review must answer: ${question}`,
      focus && `It matters most for: ${focus}`,
      invariant.length > 0 && `These must always hold. Look for a way to break each:\n${bullets(invariant)}`,
    );

    phase('Discover');
    const { areas } = await agent(
      prompt(
        'Divide this repository into the areas that an architecture review should study one by one.',
        brief,
        'Start from the manifests, entry points and deployment files, and follow the imports. Name only areas that exist here, by what they do, with their paths. Leave out generated and vendored code. A small repository may be one area.',
      ),
      { label: 'discover', sandbox: 'readonly', schema: z.object({ areas: z.array(Area).min(1).max(maxAreas) }) },
    );

    phase('Map');
    const maps = await parallel(areas.map((area) => () => mapArea(area, brief)));
    const map = areas.map((area, index) => ({ ...area, map: maps[index] ?? 'Not mapped: read it yourself.' }));

    phase('Assess');
    const angles = Object.entries(ANGLES);
    const assessments = await parallel(angles.map((angle) => () => assess(angle, brief, map)));
    if (!assessments.some(Boolean)) throw new Error('Every assessment failed, so there is no review to give.');

    phase('Verify');
    const found = rankFindings(mergeFindings(assessments));
    const serious = found.filter(({ severity }) => /P[012]/.test(severity));
    const chosen = serious.slice(0, verify);
    const verified = classifyFindings(await refute(chosen, { label: 'verify', context: brief }));
    const risks = rankFindings([...verified, ...found.filter((risk) => !chosen.includes(risk))]);

    phase('Verdict');
    const gaps = [
      ...areas.filter((_, index) => maps[index] === null).map(({ name }) => `The area ${name} was not mapped.`),
      ...angles.filter((_, index) => !assessments[index]).map(([name]) => `The ${name} assessment failed.`),
      ...serious.slice(verify).map(({ title }) => `Past the limit of --verify: ${title}`),
    ];
    const { summary } = await findings(
      prompt(
        'Conclude an architecture review, for an engineer who must decide what to do next week.',
        brief,
        fence('The areas', map),
        fence('The risks', risks),
        fence('What the review missed', gaps),
        DATA_RULE,
        'Write `summary` in Markdown: the answer in a few sentences, how the system fits together, and what to do, in order. Rely on upheld risks. Call one with no verdict, or an undecided one, unverified, and do not revive a refuted one. The list of risks is appended for you, so leave `findings` empty. Cite in `evidence` the code on which your answer rests.',
      ),
      { label: 'verdict', requiresEvidence: 'checked' },
    );
    const isDismissed = ({ classification }: Finding) => classification === 'non-issue';
    return prompt(
      summary,
      section('Risks', risks.filter((risk) => !isDismissed(risk)).map(describe)),
      section('Non-issues', risks.filter(isDismissed).map(describe)),
      section('Not covered', gaps),
    );
  },
);

function mapArea(area: z.infer<typeof Area>, brief: string) {
  return agent(
    prompt(
      'Map one area of this repository, for reviewers who have not read it.',
      brief,
      fence('The area', area),
      DATA_RULE,
      'In at most 400 words, with file paths: its entry points, the state that it owns, what it calls and what calls it, where untrusted input comes in, and what it assumes without checking. Follow one real operation from end to end. Describe what the code does, and say where its comments disagree.',
    ),
    { label: `map ${area.name}`, sandbox: 'readonly' },
  );
}

function assess([name, concerns]: [string, string], brief: string, map: unknown) {
  return findings(
    prompt(
      `Assess this repository's architecture from one angle, ${name}: ${concerns}.`,
      brief,
      fence('A map, to tell you where to read', map),
      DATA_RULE,
      'Report at most five risks, above all those that lie between areas. For each, give in `detail` the concrete events that lead to harm, and the smallest change that prevents it. Look for the guard before you say that there is none. Leave out style, and advice that would fit any project.',
    ),
    { label: `assess ${name}` },
  );
}

function describe({ severity, title, verdict, evidence }: Finding): string {
  const places = evidence.flatMap(({ path, line }) => (path ? ` \`${path}:${line}\`` : []));
  return `**${severity}** ${title} (${verdict ?? 'not verified'})${places.join(',')}`;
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
