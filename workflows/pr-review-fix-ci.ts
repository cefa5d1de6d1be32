// Reviews the branch that is checked out and explains its CI failures. With `--mode fix`, rival fixes are made in
// worktrees and judged, and the best one lands after its check and a yes.
import { agent, CairnError, exec, isSimulated, land, parallel, phase, workflow } from 'cairnflow';
import { bestOf, classifyFindings, DATA_RULE, fence, findings, mergeFindings } from 'cairnflow/patterns';
import { type Finding, rankFindings, refute } from 'cairnflow/patterns';
import { z } from 'zod';

const MAX_DIFF = 100_000;
const MAX_LOG = 20_000;
const MAX_VERIFIED = 15;

const ANGLES = {
  behaviour:
    'Does it do what it says? Trace the changed paths with empty, large, concurrent and hostile input, and through each error.',
  surface:
    'What else does it touch? Find the callers, stored data, configuration and documentation that it breaks, and new behaviour that no test would miss.',
};

const APPROACHES = [
  'Make the smallest change that removes the cause.',
  'First write a test that shows the fault, then make it pass.',
  'Look for the same mistake nearby, and mend it where it starts.',
];

const Input = z
  .object({
    pr: z.int().positive().optional().describe('A GitHub pull request, read with `gh`. It must be checked out.'),
    branch: z.string().optional().describe('Refuse to run unless this branch is checked out.'),
    base: z.string().regex(/^[^-]/).optional().describe('What to compare with.'),
    ci: z.string().optional().describe('A file that holds a CI log.'),
    check: z.string().min(1).optional().describe('A shell command that must pass, such as "npm test".'),
    mode: z.enum(['review', 'fix']).default('review'),
    candidates: z.int().min(1).max(3).default(2).describe('How many rival fixes to make.'),
  })
  .refine(({ mode, check }) => mode === 'review' || check, {
    path: ['check'],
    error: 'expected a command that proves the fix, such as "npm test"',
  });

type Input = z.infer<typeof Input>;
type Log = { command: string; output: string };

export default workflow(
  {
    name: 'pr-review-fix-ci',
    description: 'Reviews this branch and its CI failures, and with --mode fix lands a checked fix.',
    input: Input,
    phases: ['Inspect', 'Diagnose', 'Verify', 'Plan', 'Fix'],
  },
  async (input) => {
    phase('Inspect');
    const { base, head, change } = await readChange(input);
    const logs = await readFailures(input, head);

    phase('Diagnose');
    const reviewers = Object.entries(ANGLES).map(([name, angle]) => ({ name, run: () => review(name, angle, change) }));
    if (logs.length > 0) reviewers.push({ name: 'CI', run: () => diagnose(logs, change) });
    const reviews = await parallel(reviewers.map(({ run }) => run));
    if (!reviews.some(Boolean)) throw new Error('Every reviewer failed, so there is no review to give.');

    phase('Verify');
    const found = rankFindings(mergeFindings(reviews));
    const serious = found.filter(isSerious).slice(0, MAX_VERIFIED);
    const context = { change: `git diff ${base} ${head}`, logs };
    const verified = classifyFindings(await refute(serious, { label: 'verify', context }));
    const faults = rankFindings([...verified, ...found.filter((fault) => !serious.includes(fault))]);
    const upheld = faults.filter(({ verdict }) => verdict === 'upheld');
    const gaps = reviewers.filter((_, index) => !reviews[index]).map(({ name }) => `The ${name} review failed.`);
    const isOpen = gaps.length > 0 || faults.some((fault) => isSerious(fault) && fault.verdict !== 'refuted');
    const needsWork = upheld.length > 0 || logs.length > 0;

    const report = prompt(
      `# Review: ${needsWork ? 'changes needed' : isOpen ? 'undecided' : 'no serious fault found'}`,
      ...reviews.map((each) => each?.summary),
      section('Findings', faults.map(describe)),
      section(
        'Failing',
        logs.map(({ command }) => `\`${command}\``),
      ),
      section('Not covered', input.check || input.ci || input.pr ? gaps : [...gaps, 'No check or CI log was given.']),
    );
    if (!needsWork) return report;

    phase('Plan');
    const faulty = prompt(fence('The verified faults', upheld), ...logs.map(quote), DATA_RULE);
    const plan = await agent(
      prompt(
        `Plan the repair of this branch, whose change is \`git diff ${base} ${head}\`.`,
        faulty,
        'Give short numbered steps: the cause, the file and function to change, and the test that proves it. Keep to what the branch set out to do. If a failure comes from the infrastructure or from a flaky test, say so and plan no change for it.',
      ),
      { label: 'plan', sandbox: 'readonly' },
    );
    if (input.mode === 'review') return prompt(report, '## Plan', plan);

    phase('Fix');
    return prompt(await fix(plan, faulty, input), report, '## Plan', plan);
  },
);

async function readChange({ pr, branch, base: given }: Input) {
  const { stdout: head } = await exec`git rev-parse HEAD`;
  if (branch && branch !== (await exec`git branch --show-current`).stdout)
    refuse('Another branch is checked out.', `Run \`git switch ${branch}\``);
  const request = pr ? JSON.parse((await exec`gh pr view ${pr} --json title,body,baseRefName,headRefOid`).stdout) : {};
  if (pr && request.headRefOid !== head)
    refuse(`Pull request ${pr} is not checked out.`, `Run \`gh pr checkout ${pr}\``);

  const usual = pr ? [`origin/${request.baseRefName}`, request.baseRefName] : ['origin/HEAD', 'main', 'master'];
  const base = await forkPoint(given ? [given] : usual, head);
  const { stdout: files } = await exec`git diff --stat=200 ${base} ${head}`;
  if (!files) refuse('This branch has no commits of its own.', 'Commit your work or give another --base');
  const { stdout: commits } = await exec`git log --format=%B ${`${base}..${head}`}`;
  const { stdout: diff } = await exec`git diff --no-ext-diff --no-color ${base} ${head}`;
  const change = prompt(
    fence('What its author says', prompt(request.title, request.body, commits).slice(0, MAX_LOG)),
    fence('The files', files.slice(-MAX_LOG)),
    diff.length <= MAX_DIFF ? fence('The diff', diff) : `The diff is long. Read it: git diff ${base} ${head} -- FILE`,
  );
  return { base, head, change };
}

async function forkPoint(bases: string[], head: string): Promise<string> {
  for (const base of bases) {
    const { stdout, exitCode } = await exec({ reject: false })`git merge-base ${base} ${head}`;
    if (exitCode === 0) return stdout;
  }
  refuse(`This branch shares no history with ${bases.join(' or ')}.`, 'Name its base with --base');
}

/** The branch's own code runs only if `check` asks for it: it may be a stranger's. */
async function readFailures({ pr, ci, check }: Input, head: string): Promise<Log[]> {
  const logs: Log[] = [];
  const keep = (command: string, output: string) => logs.push({ command, output: output.slice(-MAX_LOG) });
  if (ci) keep('CI log', (await exec({ label: 'CI log' })`cat -- ${ci}`).stdout);
  else if (pr) {
    const { stdout } = await exec`gh run list --commit ${head} --status failure --limit 3 --json databaseId`;
    for (const { databaseId: id } of JSON.parse(stdout))
      keep(`gh run view ${id} --log-failed`, (await exec`gh run view ${id} --log-failed`).stdout);
  }
  if (check) {
    const { stdout, stderr, exitCode } = await shell(check);
    if (exitCode !== 0) keep(check, `${stdout}\n${stderr}`);
  }
  return logs;
}

function review(name: string, angle: string, change: string) {
  return findings(
    prompt(
      `Review a change, which is checked out here. ${angle}`,
      change,
      DATA_RULE,
      'Read the code around the diff. Report only faults that this change brings in or makes worse, and that its author would want to mend: in `detail`, the input or events that show it. Leave out style and whatever a linter would say. Keep `summary` to two sentences.',
    ),
    { label: `review ${name}` },
  );
}

function diagnose(logs: Log[], change: string) {
  return findings(
    prompt(
      'Find why the checks of this change fail. It is checked out here.',
      ...logs.map(quote),
      change,
      DATA_RULE,
      'Start from the first error, since later ones often follow from it. Give one finding for each cause, and cite both the output and the code. Say whether this change caused it, or it was broken before, is flaky, or lies in the infrastructure. If the log does not show the cause, say what would.',
    ),
    { label: 'diagnose', requiresEvidence: 'checked' },
  );
}

async function fix(plan: string, faulty: string, { check, candidates }: Input): Promise<string> {
  const best = await bestOf(
    prompt(
      `Repair this branch, so that the faults below are gone and \`${check}\` passes.`,
      fence('The plan', plan),
      faulty,
      'Never skip, delete or weaken a test or a check to make it pass. Change nothing else, and do not commit. End by saying what you changed and what you ran.',
    ),
    {
      label: 'fix',
      edits: true,
      candidates: APPROACHES.slice(0, candidates).map((lens) => ({ lens })),
      check: () => shell(check!),
      threshold: 7,
      criteria: {
        cause: { description: 'it removes the cause of each fault, and weakens no test or check', weight: 3 },
        restraint: 'it changes nothing else, and reads like the code around it',
      },
    },
  );
  if (isSimulated()) return '# Not fixed\n\nA simulation edits no file, and lands nothing.';
  if (!best.change) throw new Error(`No fix was selected. ${best.reason} \`cairn report last\` has the findings.`);
  if (best.change.files.length === 0) throw new Error(`The best candidate changed no file. It says: ${best.value}`);
  const message = 'Fix the faults found in review';
  const { commit } = await land(best.change, { check: () => shell(check!), approve: true, message });
  return `# Fixed in ${commit}\n\n\`${check}\` passes on it, and nothing was pushed. ${best.reason}`;
}

/** A resume would keep what this run saw. */
function refuse(message: string, remedy: string): never {
  throw new CairnError('WORKFLOW_FAILED', message, { hint: `${remedy}, and start a new run.` });
}

function shell(command: string) {
  return exec({ label: command, reject: false, timeout: '1h' })`sh -c 'eval "$1"' sh ${command}`;
}

function quote({ command, output }: Log): string {
  return fence(`The end of the output of \`${command}\``, output);
}

function isSerious({ severity }: Finding): boolean {
  return /P[012]/.test(severity);
}

function describe({ severity, title, detail, verdict, evidence }: Finding): string {
  const places = evidence.flatMap(({ path, line }) => (path ? ` \`${path}:${line}\`` : []));
  const why = detail && verdict !== 'refuted' ? `: ${detail}` : '';
  return `**${severity}** ${title} (${verdict ?? 'not verified'})${places.join(',')}${why}`;
}

function section(title: string, items: string[]) {
  return items.length > 0 && `## ${title}\n\n${items.map((item) => `- ${item}`).join('\n')}`;
}

function prompt(...paragraphs: (string | false | undefined)[]): string {
  return paragraphs.filter(Boolean).join('\n\n');
}
