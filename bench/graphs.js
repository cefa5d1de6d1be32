// Times graphs through the CLI, beside scripts with the same steps. The argument is the number of steps.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const CLI = fileURLToPath(new URL('../dist/cli.js', import.meta.url));
const SAMPLES = 3;
const count = Number(process.argv[2] ?? 10_000);

const graph = (fields) =>
  `steps:\n${Array.from({ length: count }, (_, n) => `  - id: s${n}\n    ${fields(n).join('\n    ')}\n`).join('')}`;
const script = (body) =>
  `import { parallel, step } from 'cairnflow';\nconst all = [...Array(${count}).keys()];\nexport default async () => { ${body} };`;

const SHAPES = {
  chain: {
    yaml: graph((n) => [n === 0 ? 'value: 0' : `value: \${{ steps.s${n - 1}.output + 1 }}`]),
    mjs: script('let last = -1; for (const n of all) last = await step(`s${n}`, () => last + 1, { deps: [last] });'),
  },
  'fan-out': {
    yaml: graph((n) => ['needs: []', `value: ${n}`]),
    mjs: script('await parallel(all.map((n) => () => step(`s${n}`, () => n, { deps: [n] })));'),
  },
};

const dir = mkdtempSync(join(tmpdir(), 'cairn-bench-'));
try {
  const rows = Object.entries(SHAPES).map(([shape, files]) => {
    for (const [extension, text] of Object.entries(files)) writeFileSync(join(dir, `flow.${extension}`), text);
    const samples = Array.from({ length: SAMPLES }, () => [
      time('validate', 'flow.yaml'),
      time('run', 'flow.yaml'),
      time('run', 'flow.mjs'),
    ]);
    const fastest = (column) => Math.round(Math.min(...samples.map((sample) => sample[column])));
    return { shape, validateMs: fastest(0), graphMs: fastest(1), scriptMs: fastest(2) };
  });
  console.table(rows);
} finally {
  rmSync(dir, { recursive: true });
}

function time(...args) {
  rmSync(join(dir, '.cairn'), { recursive: true, force: true });
  const start = performance.now();
  const { status, stderr } = spawnSync(process.execPath, [CLI, ...args], { cwd: dir, env: {}, maxBuffer: 2 ** 30 });
  if (status !== 0) throw new Error(`cairn ${args.join(' ')} failed: ${stderr}`);
  return performance.now() - start;
}
