import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import os from 'node:os';
import { basename, join, resolve } from 'node:path';
import { Argument, InvalidArgumentError, Option, program } from 'commander';
import { installPeers, pinnedNode, pinnedVersions } from './install.js';
import { measureWorkload } from './measure.js';
import { formatReport } from './report.js';

const allWorkloads = namesIn('workloads');

await program
  .name('npm run bench --')
  .description('Measures Cairn beside its peers.')
  .addArgument(new Argument('[workloads...]', 'what to measure').choices(allWorkloads).default(allWorkloads, 'all'))
  .addOption(new Option('--engines <names...>', 'these engines only').choices(namesIn('engines')))
  .option('--rounds <count>', 'how often to measure each engine', parseCount, 5)
  .option('--node <path>', 'the Node that every engine runs on, in place of the pinned one', (path) => resolve(path))
  .option('--json', 'print JSON, with every sample')
  .action((names, options) => bench(names, options).catch((error) => program.error(error.message)))
  .parseAsync();

async function bench(names, { engines, rounds, node = pinnedNode, json }) {
  const isCairnAlone = engines?.every((engine) => engine === 'cairn');
  if (!isCairnAlone || node === pinnedNode) installPeers();

  const results = { machine: describeMachine(node), versions: pinnedVersions, rounds, workloads: [] };
  for (const name of names) {
    console.error(`Measuring ${name}`);
    results.workloads.push(await measureWorkload(name, { engines, rounds, node }));
  }
  console.log(json ? JSON.stringify(results, null, 2) : formatReport(results));
}

function describeMachine(node) {
  return {
    cpu: os.cpus()[0]?.model,
    cores: os.availableParallelism(),
    memoryGb: Math.round(os.totalmem() / 2 ** 30),
    system: `${os.type()} ${os.arch()}`,
    node: execFileSync(node, ['--print', 'process.versions.node'], { encoding: 'utf8' }).trim(),
  };
}

function namesIn(folder) {
  const files = readdirSync(join(import.meta.dirname, folder));
  return files.filter((file) => file.endsWith('.js')).map((file) => basename(file, '.js'));
}

function parseCount(text) {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Give a whole number from 1 up.');
  return Number(text);
}
