// Times work on a large repository through `cairn run`, and through the git commands that a person would script.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { devNull } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    files: { type: 'string', default: '20000' },
    rounds: { type: 'string', default: '7' },
    cli: { type: 'string', default: fileURLToPath(new URL('../dist/cli.js', import.meta.url)) },
    dir: { type: 'string', default: fileURLToPath(new URL('.stores', import.meta.url)) },
  },
});
const EDITS = 20;
const EDIT = 'echo edit >> d0/f0.txt';
const CHECK = 'grep -q edit d0/f0.txt';

const WORKLOADS = {
  land: {
    edits: 1,
    workflow: `await land(await worktree('edit', () => exec\`sh -c \${'${EDIT}'}\`), { check: () => exec\`${CHECK}\` })`,
    script: `
      git worktree add -q --detach ../work
      (cd ../work; sh -c '${EDIT}'; git add -A; git commit -qm edit; git update-ref refs/change HEAD)
      git worktree remove ../work
      git worktree add -q --detach ../check main
      (cd ../check; git merge -q refs/change; ${CHECK})
      git merge -q --ff-only "$(git -C ../check rev-parse HEAD)"
      git worktree remove ../check`,
  },
  edit: {
    edits: EDITS,
    workflow: `for (let n = 0; n < ${EDITS}; n++) await exec\`sh -c \${'${EDIT}'}\``,
    script: `
      cp -p .git/index ../index; export GIT_INDEX_FILE="$PWD/../index"
      for n in $(seq ${EDITS}); do git add -A; git write-tree; sh -c '${EDIT}'; git add -A; git write-tree; done`,
  },
};

mkdirSync(values.dir, { recursive: true });
const base = mkdtempSync(join(values.dir, 'git-'));
const cwd = join(base, 'project');
const env = { PATH: process.env.PATH, HOME: base, GIT_CONFIG_SYSTEM: devNull, NODE: process.execPath, CLI: values.cli };
const shell = (script) => execFileSync('bash', ['-ec', script], { cwd, env, encoding: 'utf8', stdio: 'pipe' });

try {
  createRepository(Number(values.files));
  const rows = (positionals.length > 0 ? positionals : Object.keys(WORKLOADS)).map((name) => [name, compare(name)]);
  console.table(Object.fromEntries(rows));
} finally {
  rmSync(base, { recursive: true, force: true });
}

function createRepository(files) {
  for (let n = 0; n < files; n++) {
    const folder = join(cwd, `d${Math.floor(n / 100)}`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `f${n}.txt`), `line of file ${n}\n`.repeat(60));
  }
  writeFileSync(join(base, '.gitconfig'), '[user]\nname = Bench\nemail = bench@example.invalid\n[gc]\nauto = 0\n');
  // Git hashes again every file that is as new as its index.
  shell('sleep 1; git init -q -b main; git add -A; git commit -qm Start; git repack -adq');
}

function compare(name) {
  const { workflow, script, edits } = WORKLOADS[name];
  const source = `import { exec, land, worktree } from 'cairnflow';\nexport default async () => { ${workflow} };`;
  writeFileSync(join(base, `${name}.mjs`), source);
  const sides = { git: script, cairn: `"$NODE" "$CLI" run ../${name}.mjs` };
  const rounds = Array.from({ length: Number(values.rounds) }, (_, round) => {
    const order = round % 2 === 0 ? ['git', 'cairn'] : ['cairn', 'git'];
    return Object.fromEntries(order.map((side) => [side, sample(sides[side], edits)]));
  });
  const columns = ['ms', 'cpuMs'].flatMap((unit) => [
    [`git ${unit}`, Math.round(median(rounds.map(({ git }) => git[unit])))],
    [`cairn ${unit}`, Math.round(median(rounds.map(({ cairn }) => cairn[unit])))],
    [`${unit} ratio`, Number(median(rounds.map(({ git, cairn }) => cairn[unit] / git[unit])).toFixed(2))],
  ]);
  return Object.fromEntries(columns);
}

function sample(script, edits) {
  const countEdits = () => Number(shell('grep -c edit d0/f0.txt || true'));
  const expected = countEdits() + edits;
  const start = performance.now();
  const output = shell(`${script}\ntimes`);
  const ms = performance.now() - start;
  if (countEdits() !== expected) throw new Error(`The edits did not reach the project:\n${script}`);
  shell('git commit -qam Edits --allow-empty');
  const times = [...output.matchAll(/(\d+)m([\d.]+)s/g)].slice(-4);
  return { ms, cpuMs: times.reduce((sum, [, minutes, seconds]) => sum + minutes * 60_000 + seconds * 1000, 0) };
}

function median(numbers) {
  return numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length / 2)];
}
