import { appendFileSync, cpSync, watch } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { createProject } from '../support/project.js';
import { Broken, checkBranch, checkEnd, checkLedger } from './checks.js';
import { FAULTS, mountSmallDisk } from './faults.js';
import { dice, newPlan } from './plan.js';
import { endAll, expectGone } from './processes.js';

const fixture = (name) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));

/** One generated run, driven through the command line as its user would, and killed again and again on its way. */
export class Trial {
  #cleanUps = [];
  #startMs = 300;
  /** The kills since a step last finished. Each gives the next process a little longer, so that the run ends. */
  #fruitless = 0;

  /** `tally` counts what is done to it. The kills stop at `maxKills`. */
  constructor({ cli, seed, fault, extraSteps, maxKills, patienceMs, tally }) {
    Object.assign(this, { cli, fault, maxKills, patienceMs, tally, dice: dice(seed) });
    this.plan = newPlan(this.dice, extraSteps);
    const project = (this.project = createProject({}, { git: false, cleanUp: (fn) => this.#cleanUps.push(fn) }));
    this.base = dirname(project.dir);
    if (fault === 'disk') this.#cleanUps.unshift(mountSmallDisk(project.dir));
    const [LEDGER, CLOCK] = ['ledger', 'clock'].map(project.outside);
    Object.assign(project.env, { LEDGER, CLOCK, EFFECT: fixture('effect.sh') });
    project.write(LEDGER, '');
    project.write(CLOCK, '0');
    project.write(project.outside('plan.json'), this.plan.root);
    project.write('job.mjs', project.read(fixture('job.js')));
    project.write('shared', 'start\n');
    project.write('cairn.config.json', { agent: `command:sh "${fixture('effect.sh')}"`, maxAgents: 100_000 });
    for (const args of ['init --quiet', 'add --all', 'commit --quiet --message Start']) project.git(...args.split(' '));
  }

  async run() {
    const start = ['run', 'job.mjs', '--id', 'r', '--input', this.project.outside('plan.json')];
    for (let command = start, checkedMoves = 1; ;) {
      const summary = await this.#endure(command);
      checkLedger(this.ledger, this.plan);
      const moves = this.project.lines('.git/logs/refs/heads/main').length;
      if (moves > checkedMoves) checkBranch(this.project, this.ledger, this.plan);
      checkedMoves = moves;
      if (summary?.status === 'waiting') command = await this.#answer(this.dice.pick(summary.waits));
      else if (summary?.status !== 'succeeded') command = this.#has('pass') ? ['resume', 'r'] : start;
      else {
        await this.#expectNoProcess();
        return checkEnd(this.project, this.ledger, this.plan, summary.output);
      }
    }
  }

  keepIn(folder) {
    cpSync(this.base, folder, { recursive: true, verbatimSymlinks: true });
  }

  async close() {
    this.isClosed = true;
    endAll(this.base);
    for (const cleanUp of this.#cleanUps.splice(0)) await cleanUp();
  }

  get ledger() {
    return this.project.lines(this.project.env.LEDGER).map((line) => line.split(' '));
  }

  /** Gives the summary, unless a fault has cut the command short. */
  async #endure(command) {
    const { chance, between, fraction, spread } = this.dice;
    const { tally, fault, project } = this;
    const finished = () => new Set(this.ledger.filter(([what]) => what === 'got').map(String)).size;
    const finishedBefore = finished();
    const child = this.#start(command);
    const isFaulted = fault !== undefined && chance(0.5);
    let isKilled = tally.kills < this.maxKills && (fault !== 'disk' || !isFaulted || chance(0.2));
    let endFault;
    try {
      if (isFaulted && (await this.#moment(child))) {
        endFault = FAULTS[fault](project, this.dice);
        this.#note(fault);
        tally[fault] += 1;
        if (fault === 'clock' && chance(0.5)) await this.#expectOwner(child);
        if (fault === 'lock') await pause(between(50, 600));
        // The other half are killed with their results still held back.
        if (fault === 'lock' && (!isKilled || chance(0.5))) endFault();
        else if (fault === 'lock') child.kill('SIGKILL');
      }
      // Some kills come while Cairn starts or replays, which the ledger does not show.
      if (isKilled && chance(0.15)) await pause(fraction() * this.#startMs * 1.5);
      else if (isKilled && (await this.#moment(child)) && chance(0.7)) await pause(spread(200));
      if (isKilled) child.kill('SIGKILL');
      await this.#until(child, () => false);
    } finally {
      endFault?.();
    }

    const { signal, stdout, stderr } = await child.done;
    isKilled &&= signal === 'SIGKILL';
    // A user does not always wait for the last process's children to die before resuming.
    if (!isKilled || chance(0.5)) await this.#expectNoProcess();
    if (isKilled) {
      tally.kills += 1;
      this.#fruitless = finished() > finishedBefore ? 0 : this.#fruitless + 1;
      return void this.#note('killed');
    }
    const summary = stdout.startsWith('{') ? JSON.parse(stdout) : {};
    this.#note('exited', summary.status, summary.error?.code, JSON.stringify(summary.failures?.[0] ?? summary.error));
    if (['succeeded', 'waiting'].includes(summary.status)) return summary;
    // A full disk is no failure of the workflow's. A command that could not get as far as the run gives no status.
    const { status = 'interrupted', error, failures = [] } = summary;
    const isExcused = fault === 'disk' && endFault && error && status === 'interrupted' && failures.length === 0;
    if (!isExcused) throw new Broken('failed', `${stdout}${stderr}`);
  }

  /** While a run has a living owner, no jump of the clock may make it look abandoned. */
  async #expectOwner(owner) {
    if (!this.ledger.some(([what, pid]) => what === 'pass' && pid === String(owner.pid))) return;
    owner.kill('SIGSTOP');
    const { stdout } = await this.#start(['status', 'r']).done;
    owner.kill('SIGCONT');
    if (JSON.parse(stdout).status === 'interrupted') throw new Broken('disowned', stdout);
  }

  /** Decides as the plan says, and gives the command that goes on. */
  async #answer({ kind, label, hash }) {
    const step = this.plan.steps.find(({ name }) => label.split(' ').includes(name));
    const { name } = step;
    this.#note('asked', hash, name);
    await this.#expectNoProcess();
    const [what, , stamp] = this.ledger.findLast((line) => line[1] === name && line[0] !== 'got') ?? [];
    const [word, ...decision] =
      kind === 'gate'
        ? [step.answer, step.answer === 'yes' ? 'approve' : 'reject']
        : what === 'ended' || what === 'done'
          ? ['done', 'reconcile', '--done', '--result', JSON.stringify({ stdout: stamp })]
          : ['retry', 'reconcile', '--retry'];
    this.#note(word, name, stamp);
    this.tally.decisions += 1;
    const command = [...decision, 'r', '--hash', hash];
    if (this.dice.chance(0.5)) return [...command, '--wait'];
    const { stdout, stderr } = await this.#start([...command, '--no-continue']).done;
    if (JSON.parse(stdout).error) throw new Broken('failed', `${stdout}${stderr}`);
    this.#note('recorded', hash);
    return ['resume', 'r'];
  }

  #start(command) {
    const preload = this.fault === 'clock' ? ['--import', fixture('clock.js')] : [];
    const child = this.project.spawn(process.execPath, [...preload, this.cli, ...command, '--json']);
    child.bornAt = performance.now();
    return child;
  }

  /** Waits for a few effects, so that kills fall all over a run on a machine of any speed. False if it ends first. */
  #moment(child) {
    const count = () => new Set(this.project.lines(this.project.env.LEDGER)).size;
    const before = count();
    const target = before + this.dice.between(1, 4) + this.#fruitless;
    return this.#until(child, () => {
      const now = count();
      if (now > before) this.#startMs = child.firstSignMs ??= performance.now() - child.bornAt;
      return now >= target;
    });
  }

  /** Asks `isTime` after each line of the ledger. */
  async #until(child, isTime) {
    const watcher = watch(this.project.env.LEDGER);
    let timer;
    try {
      return await new Promise((resolve, reject) => {
        timer = setTimeout(() => reject(new Broken('stuck', child.output.stderr)), this.patienceMs * 10);
        watcher.on('change', () => isTime() && resolve(true));
        void child.done.then(() => resolve(false));
      });
    } finally {
      clearTimeout(timer);
      watcher.close();
    }
  }

  #expectNoProcess() {
    return expectGone(this.base, this.patienceMs);
  }

  #has(kind) {
    return this.ledger.some(([what]) => what === kind);
  }

  #note(...words) {
    appendFileSync(this.project.env.LEDGER, `${words.join(' ')}\n`);
  }
}
