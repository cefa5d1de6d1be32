// `npm run chaos`. docs/faults.md has the method and the flags.
import { spawnSync } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { buildCopy } from './build.js';
import { SABOTAGE } from './sabotage.js';
import { Trial } from './trial.js';

const { values: flags } = parseArgs({
  options: {
    kills: { type: 'string', default: '1000' },
    seed: { type: 'string', default: '1' },
    steps: { type: 'string', default: '8' },
    faults: { type: 'string', default: 'none,disk,none,lock,none,clock' },
    patience: { type: 'string', default: '30' },
    cli: { type: 'string' },
    only: { type: 'string', default: '' },
    sabotage: { type: 'boolean' },
    'keep-going': { type: 'boolean' },
    'in-namespace': { type: 'boolean' },
  },
});
let trial;

if (flags.faults.includes('disk') && !flags['in-namespace']) {
  const again = [process.execPath, ...process.argv.slice(1), '--in-namespace'];
  process.exit(spawnSync('unshare', ['--map-root-user', '--mount', ...again], { stdio: 'inherit' }).status ?? 1);
}

for (const signal of ['SIGINT', 'SIGTERM']) {
  process.once(signal, async () => {
    await trial?.close();
    process.exit(130);
  });
}

if (flags.sabotage) {
  for (const [name, sabotage] of Object.entries(SABOTAGE).filter(([name]) => name.includes(flags.only))) {
    const { broken, kills } = await campaign(buildCopy(sabotage), [sabotage.fault ?? 'none'], () => {});
    const [first] = broken;
    console.log(`${name}: ${first ? `noticed after ${kills} kills, as "${first.message}"` : 'NOT NOTICED'}`);
    if (first?.promise !== sabotage.noticedAs) process.exitCode = 1;
  }
} else {
  const { broken, ...tally } = await campaign(flags.cli ?? buildCopy(), flags.faults.split(','), console.error);
  console.log(JSON.stringify({ ...tally, broken: broken.length }));
  process.exitCode = Number(broken.length > 0);
}

/** Runs one trial after another, until the kills are used up and every fault has had its turn. */
async function campaign(cli, faults, report) {
  const tally = { runs: 0, steps: 0, kills: 0, decisions: 0, disk: 0, lock: 0, clock: 0, broken: [] };
  const maxKills = Number(flags.kills);
  while (tally.kills < maxKills || tally.runs < faults.length) {
    const seed = Number(flags.seed) + tally.runs;
    const fault = faults[tally.runs++ % faults.length];
    trial = new Trial({
      cli,
      seed,
      fault: fault === 'none' ? undefined : fault,
      extraSteps: Number(flags.steps),
      maxKills: Math.min(maxKills, tally.kills + Math.ceil(maxKills / faults.length)),
      patienceMs: flags.patience * 1000,
      tally,
    });
    try {
      await trial.run();
      tally.steps += trial.plan.steps.length;
      report(`--seed ${seed} --faults ${fault}: whole, at ${tally.kills} kills`);
    } catch (error) {
      tally.broken.push(error);
      if (flags.sabotage || trial.isClosed) break;
      const folder = mkdtempSync(join(tmpdir(), 'cairn-broken-'));
      trial.keepIn(folder);
      report(`--seed ${seed} --faults ${fault}: ${error.promise ? error.message : error.stack}\nKept in ${folder}`);
      if (!flags['keep-going']) break;
    } finally {
      await trial.close();
    }
  }
  return tally;
}
