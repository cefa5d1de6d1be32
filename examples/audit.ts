// Audits a repository file by file: one agent finds bugs, a second tries to refute each, and a third reports.
import { agent, exec, log, parallel, phase, pipeline, workflow } from 'cairnflow';
import { z } from 'zod';

const Findings = z.object({ findings: z.array(z.object({ line: z.int(), problem: z.string() })) });
const Verdict = z.object({ real: z.boolean(), reason: z.string() });

export default workflow(
  {
    name: 'audit',
    description: 'Finds bugs file by file, verifies each one, and reports.',
    input: z.object({ dir: z.string().default('src'), limit: z.int().default(20) }),
    phases: ['Find', 'Verify', 'Report'],
  },
  async ({ dir, limit }) => {
    const { lines } = await exec({ phase: 'Find' })`git -c core.quotePath=false ls-files ${dir}`;
    const files = lines.slice(0, limit);
    log(`Auditing ${files.length} of the ${lines.length} files in ${dir}`);

    const audits = await pipeline(files, find, ({ findings }, file) =>
      parallel(findings.map((finding) => () => verify(file, finding))).then((verdicts) =>
        // A verifier that died has refuted nothing.
        findings.map((finding, index) => ({ file, ...finding, real: verdicts[index]?.real ?? 'unverified' })),
      ),
    );

    phase('Report');
    const kept = audits.flatMap((audit) => audit ?? []).filter(({ real }) => real !== false);
    const missed = files.filter((_, index) => audits[index] === null);
    return agent(
      `Write a short audit report in Markdown, worst first. Say what is unverified, and which files were missed.\n${JSON.stringify({ kept, missed })}`,
      { label: 'report', sandbox: 'readonly' },
    );
  },
);

function find(file: string) {
  return agent(`Find bugs in ${file}. Report only faults that give a wrong result or lose data, at most three.`, {
    label: `find ${file}`,
    phase: 'Find',
    schema: Findings,
    sandbox: 'readonly',
  });
}

function verify(file: string, { line, problem }: { line: number; problem: string }) {
  return agent(`Try to refute this claim about ${file}, line ${line}. Read the code that calls it.\n${problem}`, {
    label: `verify ${file}:${line}`,
    phase: 'Verify',
    schema: Verdict,
    sandbox: 'readonly',
  });
}
