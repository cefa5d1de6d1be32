// A folder of src/ imports only from lower floors, or from a folder to its right on its own floor. Types count too.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';

const FLOORS = [
  ['index.ts', 'script.ts', 'sdk.ts'],
  ['cli', 'server', 'mcp'],
  ['operations'],
  ['packages', 'triggers', 'evals', 'telemetry', 'reports'],
  ['formats', 'patterns'],
  ['steps'],
  ['engine', 'executors', 'agents'],
  ['journal', 'workspace', 'process'],
  ['core'],
];
const TOP_DOWN = FLOORS.flat();
const RELATIVE_IMPORT = /\b(?:from |import |import\(\s*)['"`](\.\.?\/[^'"`]+)['"`]/g;

const files = readdirSync('src', { recursive: true }).filter((file) => /\.tsx?$/.test(file));
const problems = files.flatMap(problemsIn);
for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;

function problemsIn(file) {
  const path = join('src', file);
  const own = folderOf(path);
  if (!TOP_DOWN.includes(own)) return [`${path}: ${own} is on no floor. Give it one in scripts/check-floors.mjs.`];
  const text = readFileSync(path, 'utf8');
  return [...text.matchAll(RELATIVE_IMPORT)].flatMap(({ 1: specifier, index }) => {
    const target = folderOf(join(dirname(path), specifier));
    if (TOP_DOWN.indexOf(target) >= TOP_DOWN.indexOf(own)) return [];
    const line = text.slice(0, index).split('\n').length;
    return `${path}:${line}: ${own} may not import ${specifier}, which is not below it or to its right.`;
  });
}

function folderOf(path) {
  return relative('src', path).split(sep)[0];
}
