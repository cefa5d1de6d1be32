import { describe, expect, test } from 'vitest';
import which from 'which';
import { completionScript } from '../../src/cli/completion.ts';
import { buildProgram } from '../../src/cli/program.ts';
import { createProject } from '../support/project.js';

const program = buildProgram(() => {});
program.command('zigzag').description("It's $(touch ran) `touch ran` \\ new: [a]").option('--zig', "Don't.");

/** Each asks a shell, which has the script in the file `script`, what it offers at the end of the line in $LINE. */
const ASK = {
  bash: `set -u; source ./script; read -ra COMP_WORDS <<< "\${LINE//=/ = }"; [[ $LINE == *' ' ]] && COMP_WORDS+=('')
    COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); read -ra spec <<< "$(complete -p cairn)"; "\${spec[@]: -2:1}"
    printf '%s\\n' "\${COMPREPLY[@]-}"`,
  fish: `source ./script; complete -C "$LINE" | string replace -r '\\t.*' '' | string replace -r '.*=' ''`,
  // Zsh completes only in a terminal. The last widget prints what was offered.
  zsh: `zmodload zsh/zpty; zpty shell zsh -fi
    zpty -w shell 'autoload compinit; compinit -Du; source ./script; offered=()
      compadd() { local -a found; builtin compadd -O found "$@"; offered+=($found); builtin compadd "$@" }
      finish() { print -l -- \${(u)offered} > offered; exit }; zle -N finish; bindkey "^X" finish; print READY$?'
    zpty -r shell seen '*READY0*'; zpty -wn shell "$LINE"$'\\t\\C-x'; zpty -r shell > /dev/null; cat offered`,
};

for (const shell of Object.keys(ASK)) {
  const path = which.sync(shell, { nothrow: true });
  describe.runIf(path || shell === 'bash')(shell, () => {
    test.each([
      ['cairn resu', expect.arrayContaining(['resume'])],
      ['cairn zigz', ['zigzag']],
      ['cairn zigzag --z', ['--zig']],
      ['cairn skill inst', ['install']],
      ['cairn skill install cairn --glo', ['--global']],
      ['cairn skill install --agent cl', ['claude']],
      ['cairn scaffold x --format ya', ['yaml']],
      ['cairn init --format=ya', ['yaml']],
      ['cairn status ', ['last']],
      ['cairn run status --moc', ['--mock']],
      ['cairn help zigz', ['zigzag']],
      ['cairn completion ', ['bash', 'fish', 'zsh']],
      // Readline itself offers files where the function offers nothing.
      ['cairn run scr', shell === 'bash' ? [] : ['script']],
    ])('completes "%s"', async (LINE, offers) => {
      const project = createProject({ script: completionScript(program, shell) }, { git: false });
      const env = { LINE, PATH: process.env.PATH, TERM: 'xterm' };
      const { stdout, stderr } = await project.spawn(path, ['-c', ASK[shell]], { env }).done;
      expect({ offers: stdout.split('\n').filter(Boolean).sort(), stderr }).toEqual({ offers, stderr: '' });
      expect(project.exists('ran')).toBe(false);
    });
  });
}

test('`cairn completion` prints a script that bash takes, and refuses other shells', async () => {
  const project = createProject({}, { git: false });
  const { stdout: script } = await project.cairn('completion', 'bash');
  const loaded = await project.spawn('bash', [], { input: `${script}complete -p cairn` }).done;
  expect(loaded.stdout).toBe('complete -o default -F _cairn cairn\n');
  expect(await project.cairn('completion', 'csh')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('bash, zsh, fish'),
  });
});
