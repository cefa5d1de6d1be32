// Audits two files of this repository on the mock agent, then resumes the run to show that its work is kept.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { installDependencies, node, npm } from './setup.mjs';

const AUDIT = 'run examples/audit.ts --dir src/journal --limit 2';

installDependencies();
npm('run', '--silent', 'build');

const stateDir = mkdtempSync(join(tmpdir(), 'cairn-demo-'));
process.env.CAIRN_DIR = stateDir;
process.on('exit', () => rmSync(stateDir, { recursive: true, force: true }));

show('Audit two files: find bugs, verify each one, report.', `${AUDIT} --mock`);
show('Ask for the report again. The journal answers every other step.', 'resume last --redo report');
console.log(`
That was simulated: the engine and its journal were real, but the mock agent made up the answers.
To run it on a real agent that you are logged in to (claude, codex, copilot, opencode, pi or gemini):

  node dist/cli.js ${AUDIT} --agent claude
`);

function show(caption, command) {
  console.log(`\n# ${caption}\n$ cairn ${command}`);
  node('dist/cli.js', ...command.split(' '));
}
