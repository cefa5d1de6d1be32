// Prepares a release in a worktree and runs the project's real checks on it. Only `--cut`, and then a yes, lets it
// commit, tag or publish.
import { agent, approve, CairnError, type Change, exec, isSimulated, land, phase, workflow, worktree } from 'cairnflow';
import { DATA_RULE, fence, findings } from 'cairnflow/patterns';
import { z } from 'zod';

const MAX_COMMITS = 500;
const MAX_LOG = 4000;

const Version = z.string().regex(/^[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z]+(\.[0-9A-Za-z]+)*)?$/, 'Write it like 1.4.0');

const Input = z.object({
  version: Version.optional().describe('The default is proposed from the commits.'),
  previous: z.string().regex(/^[^-]/).optional().describe('The tag of the last release. The default is the nearest.'),
  branch: z.string().optional().describe('Refuse to release from any other branch.'),
  check: z.array(z.string().min(1)).default([]).describe('A shell command that must pass, in place of the usual ones.'),
  tagPrefix: z
    .string()
    .regex(/^(?:\w[\w./@-]*)?$/)
    .default('v'),
  cut: z.boolean().default(false).describe('After a yes, commit and tag. Without it, this is a dry run.'),
  publish: z.string().min(1).optional().describe('A shell command to run once, after the tag.'),
});

type Input = z.infer<typeof Input>;
type Manifest = { version?: string; private?: boolean; scripts?: Record<string, string> };

export default workflow(
  {
    name: 'release-cut',
    description: 'Prepares and checks a release. It is a dry run unless you give --cut.',
    input: Input,
    phases: ['Preflight', 'Prepare', 'Check', 'Verdict', 'Cut'],
  },
  async (input) => {
    phase('Preflight');
    const { previous, history } = await preflight(input);
    const { lines: files } = await exec`git ls-tree --name-only HEAD`;
    const manifest: Manifest | undefined = files.includes('package.json')
      ? JSON.parse((await exec`git show HEAD:./package.json`).stdout.trim())
      : undefined;
    const commands = input.check.length > 0 ? input.check : usualChecks(files, manifest);
    if (commands.length === 0) hold(['No check is known for this project. Name one with --check.']);
    const version = input.version ?? (await proposeVersion(history, previous));
    const tag = input.tagPrefix + version;
    if ((await exec`git tag --list ${tag}`).stdout) hold([`The tag ${tag} exists. Give another --version.`]);

    phase('Prepare');
    const change = await worktree(`release ${tag}`, () => prepare(version, history, manifest));

    // Checks leave files behind, which must not become a part of the release.
    const { value: outcome } = await worktree(`check ${tag}`, async () => {
      phase('Check');
      await exec`git read-tree -u --reset ${change.commit}`;
      const results = [];
      for (const command of commands) results.push(await runCheck(command));
      phase('Verdict');
      return { results, audit: await audit(version, previous, change, results) };
    });
    const { results, audit: audited } = outcome;
    const failed = results.filter(({ exitCode }) => exitCode !== 0);
    const blocking = audited.findings.filter(({ severity }) => /P[01]/.test(severity));
    if (failed.length + blocking.length > 0) {
      hold([
        ...failed.map(({ command, exitCode, output }) => `\`${command}\` exited with ${exitCode}:\n${output}`),
        ...blocking.map(({ severity, title }) => `${severity}: ${title}`),
      ]);
    }

    const report = prompt(
      audited.summary,
      bullets([
        ...commands.map((command) => `\`${command}\` passed.`),
        ...audited.findings.map(({ severity, title }) => `${severity}: ${title}`),
      ]),
      '## Notes',
      change.value,
    );
    if (!input.cut || isSimulated()) {
      const diff = `git diff ${change.base} ${change.commit}`;
      return prompt(`# Ship ${tag} (dry run)`, `Nothing was committed, tagged or published. See \`${diff}\`.`, report);
    }

    phase('Cut');
    return prompt(`# Released ${tag}`, await cut(tag, change, report, input), report);
  },
);

async function preflight({ branch, previous: given, tagPrefix }: Input) {
  const { stdout: dirty } = await exec`git status --porcelain`;
  if (dirty) hold([`There is uncommitted work. Commit it or put it aside:\n${dirty.slice(0, MAX_LOG)}`]);
  if (branch && branch !== (await exec`git branch --show-current`).stdout) hold([`${branch} is not checked out.`]);

  const nearest = () => exec({ reject: false })`git describe --tags --abbrev=0 --match ${`${tagPrefix}[0-9]*`}`;
  const previous = given ?? (await nearest()).stdout;
  const range = previous ? `${previous}..HEAD` : 'HEAD';
  const { lines: commits } = await exec`git log --no-merges ${'--format=%h %s'} ${range} --`;
  if (commits.length === 0) hold([`Nothing was committed since ${previous}.`]);
  const history = prompt(
    fence(previous ? `The commits since ${previous}` : 'The commits', commits.slice(0, MAX_COMMITS).join('\n')),
    commits.length > MAX_COMMITS && `There are more: git log ${range}`,
    DATA_RULE,
  );
  return { previous, history };
}

function usualChecks(files: string[], manifest: Manifest | undefined): string[] {
  if (files.includes('Cargo.toml')) return ['cargo test', 'cargo package --allow-dirty'];
  if (files.includes('go.mod')) return ['go vet ./...', 'go test ./...'];
  if (!manifest) return [];
  const scripts = ['build', 'check', 'lint', 'typecheck', 'test'].filter((name) => manifest.scripts?.[name]);
  const install = files.includes('package-lock.json') ? ['npm ci'] : [];
  const pack = manifest.private ? [] : ['npm pack --dry-run'];
  return scripts.length > 0 ? [...install, ...scripts.map((name) => `npm run ${name}`), ...pack] : [];
}

async function proposeVersion(history: string, previous: string): Promise<string> {
  const { version } = await agent(
    prompt(
      `Choose this project's next version by semantic versioning. ${previous ? `The last was ${previous}.` : 'It has no release yet.'}`,
      history,
      'Judge by what changed for its users, and read the diff where a subject leaves doubt. If the manifest already names a version that has no tag, and it fits, take that.',
    ),
    { label: 'version', sandbox: 'readonly', schema: z.object({ reason: z.string(), version: Version }) },
  );
  return version;
}

async function prepare(version: string, history: string, manifest: Manifest | undefined): Promise<string> {
  if (manifest?.version) await exec`npm version ${version} --no-git-tag-version --allow-same-version --ignore-scripts`;
  return agent(
    prompt(
      `Prepare the files of release ${version}.`,
      history,
      "Set the version wherever this project states its own: manifests, lock files, constants, install instructions. Leave dependencies' versions and past releases alone.",
      'Add the release to the changelog in the style that it has, or start CHANGELOG.md. Write for users: first what breaks and how to upgrade, then what is new, then what is mended. Read a commit before you describe it, and leave out what users cannot notice.',
      'Change nothing else, and do not commit, tag or publish. Answer with the release notes alone, in Markdown.',
    ),
    { label: 'notes' },
  );
}

async function runCheck(command: string) {
  const options = { label: command, reject: false, timeout: '1h' };
  const { stdout, stderr, exitCode } = await exec(options)`sh -c 'eval "$1"' sh ${command}`;
  return { command, exitCode, output: prompt(stdout.slice(-MAX_LOG), stderr.slice(-MAX_LOG)) };
}

function audit(version: string, previous: string, { files, value }: Change<string>, results: unknown) {
  return findings(
    prompt(
      `You are the last to look at release ${version} before it ships. Its files are here${previous && `, and the release before is ${previous}`}.`,
      fence('The files that were edited for it', files),
      fence('Its notes', value),
      fence('Its checks, as they really ran', results),
      DATA_RULE,
      'Verify that every statement of the version agrees, that the notes are true and leave out no breaking change, that the number fits the changes, that the edits touch only versions and notes, and that the package holds what users need and no secret. A P0 or P1 holds the release, so keep those for what would force another one.',
    ),
    { label: 'audit', requiresEvidence: 'checked' },
  );
}

async function cut(tag: string, change: Change<string>, report: string, { publish }: Input): Promise<string> {
  const actions = [`Commit this to ${change.branch}.`, `Tag it ${tag}.`, ...(publish ? [`Run \`${publish}\`.`] : [])];
  await approve(`Release ${tag}`, { change, proposal: prompt(bullets(actions), report) });

  // The checks and the yes cover one tree. If the branch has moved since, this fails.
  const label = 'the files are those that were approved';
  const check = () => exec({ label })`git diff --exit-code --stat ${change.commit} --`;
  const { commit } = await land(change, { check, message: `Release ${tag}` });
  await exec({ label })`git diff --exit-code --stat ${change.commit} ${commit} --`;
  const message = `${tag}\n\n${change.value}\n`;
  await exec({
    once: true,
    label: 'tag',
    stdin: message,
  })`git tag --annotate --cleanup=whitespace --file=- ${tag} ${commit}`;
  if (!publish) return `${commit} is tagged. Nothing was pushed or published.`;

  await exec({ label })`sh -c 'git diff --exit-code --stat "$1" -- && ! git status --porcelain | grep .' sh ${commit}`;
  await exec({ once: true, label: 'publish', timeout: '1h' })`sh -c 'eval "$1"' sh ${publish}`;
  return `${commit} is tagged, and \`${publish}\` has run.`;
}

/** A hold fails the run, so that a script cannot take it for a go. */
function hold(reasons: string[]): never {
  throw new CairnError('WORKFLOW_FAILED', `Hold the release:\n${bullets(reasons)}`, {
    hint: 'Mend that and start a new run, since a resume keeps what this one saw.',
  });
}

function bullets(items: string[]): string {
  return items.map((item) => `- ${item}`).join('\n');
}

function prompt(...paragraphs: (string | false | undefined)[]): string {
  return paragraphs.filter(Boolean).join('\n\n');
}
