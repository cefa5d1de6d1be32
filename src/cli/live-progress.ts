import type { Writable } from 'node:stream';
import truncate from 'cli-truncate';
import { createLogUpdate } from 'log-update';
import { formatDuration } from '../core/duration.ts';
import type { StoredEvent } from '../core/events.ts';
import type { History, StepRecord } from '../core/history.ts';
import { excerpt } from '../core/text.ts';
import type { Workflow } from '../core/workflow.ts';
import type { Drive } from '../engine/drive.ts';
import { formatUsage, narrate } from '../reports/narrate.ts';
import { opening, type Progress } from './progress.ts';
import { painter, printable, writeErr } from './terminal.ts';

const FRAME_MS = 100;
const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const BAR_WIDTH = 20;
const MAX_PHASES = 8;
/** These scroll by above the display. The rest only move its figures. */
const KEPT_EVENTS = [
  'log',
  'attempt.noted',
  'attempt.failed',
  'failure.dropped',
  'wait.opened',
  'wait.settled',
  'source.changed',
];

interface Tally {
  total: number;
  done: number;
  failed: number;
}

/** Redraws the phases and the running steps in place. */
export class LiveProgress implements Progress {
  readonly #verbose: boolean;
  readonly #paint = painter(process.stderr);
  readonly #draw = createLogUpdate(Object.create(process.stderr, { write: { value: writeErr } }) as Writable, {
    showCursor: true,
  });
  readonly #phases = new Map<string, Tally>();
  /** What each running step is doing. */
  readonly #running = new Map<string, string>();
  #drive: Drive | undefined;
  #history: History | undefined;
  #timer: NodeJS.Timeout | undefined;
  #since = Date.now();
  #frames = 0;
  #labelWidth = 0;
  /** The workflow has printed part of a line, which a frame would wipe out. */
  #isMidLine = false;
  /** The lines that wait while a prompt has the terminal. */
  #held: string[] | undefined;

  constructor(verbose: boolean) {
    this.#verbose = verbose;
  }

  start(drive: Drive, { meta }: Workflow): void {
    this.#drive = drive;
    this.#history = drive.pass.history;
    this.#since = Date.now() - this.#history.elapsedMs;
    for (const title of meta.phases ?? []) this.#tally(title);
    this.#print(opening(drive));
    for (const stream of [process.stdout, process.stderr]) if (stream.isTTY) this.#yieldTo(stream);
    this.#timer = setInterval(() => this.#redraw(), FRAME_MS).unref();
  }

  onEvent(event: StoredEvent, history: History): void {
    if (event.type === 'phase') this.#tally(event.title);
    if (event.type === 'steps.reused') for (const key of event.keys) this.#count(history.step(key), 1);
    if (event.type === 'step.asked') this.#count(history.step(event.key), 1);
    if (event.type === 'step.finished') this.#count(history.step(event.key), event.step ? 1 : 0);
    if (event.type === 'attempt.started') this.#running.set(event.key, '');
    if (event.type === 'attempt.failed' || event.type === 'step.finished') this.#running.delete(event.key);

    const isKept = KEPT_EVENTS.includes(event.type) || (event.type === 'step.finished' && event.error);
    if (isKept || this.#verbose) this.#print(narrate(event, history));
  }

  onActivity(key: string, text: string): void {
    this.#running.set(key, text);
    if (this.#verbose) this.#print(`        ${this.#history!.step(key).info.label}: ${text}`);
  }

  pause(): () => void {
    this.#draw.clear();
    const held = (this.#held = []);
    return () => {
      this.#held = undefined;
      for (const line of held) this.#print(line);
    };
  }

  stop(): void {
    if (!this.#timer) return;
    clearInterval(this.#timer);
    this.#timer = undefined;
    const lines = this.#phaseLines();
    if (lines.length > 0) this.#draw(lines.join('\n'));
    else this.#draw.clear();
    this.#draw.done();
  }

  #count({ info, result }: StepRecord, asked: number): void {
    const tally = this.#tally(info.phase ?? '');
    tally.total += asked;
    if (result) tally[result.error ? 'failed' : 'done'] += 1;
  }

  #tally(phase: string): Tally {
    if (!this.#phases.has(phase)) this.#phases.set(phase, { total: 0, done: 0, failed: 0 });
    return this.#phases.get(phase)!;
  }

  #print(line: string | undefined): void {
    if (line === undefined) return;
    if (this.#held) return void this.#held.push(line);
    this.#draw.clear();
    writeErr(`${printable(line)}\n`);
  }

  #yieldTo(stream: NodeJS.WriteStream): void {
    const write = stream.write.bind(stream) as (...values: unknown[]) => boolean;
    stream.write = (text: unknown, ...rest: unknown[]) => {
      if (this.#timer) this.#draw.clear();
      if (!this.#held) this.#isMidLine = !String(text).endsWith('\n');
      return write(text, ...rest);
    };
  }

  #redraw(): void {
    if (this.#isMidLine || this.#held) return;
    const { usage, simulated } = this.#history!;
    const phases = this.#phaseLines();
    const room = Math.max(1, Math.min(16, (process.stderr.rows || 24) - phases.length - 4));
    const running = this.#stepLines(room);
    if (this.#running.size > room) running.push(this.#paint('dim', `  and ${this.#running.size - room} more`));
    const footer = [
      formatDuration(Date.now() - this.#since),
      simulated ? 'simulated' : usage.inputTokens > 0 && formatUsage(usage),
      this.#drive!.pass.ending?.status === 'interrupted' && 'stopping (Ctrl-C again to exit at once)',
    ];
    this.#frames += 1;
    const lines = [...phases, ...running, this.#paint('dim', footer.filter(Boolean).join(', '))];
    this.#draw(lines.map((line) => truncate(line, (process.stderr.columns || 80) - 1)).join('\n'));
  }

  #phaseLines(): string[] {
    const all = [...this.#phases].map(([title, tally]) => ({
      title: printable(excerpt(title || 'Steps', 30)),
      ...tally,
    }));
    // Of too many, show those up to the last that has begun, and one beyond.
    const end = Math.max(MAX_PHASES, all.findLastIndex(({ total }) => total > 0) + 2);
    const phases = all.slice(0, end).slice(-MAX_PHASES);
    const width = Math.max(...phases.map(({ title }) => title.length));
    return phases.map(({ title, total, done, failed }) => {
      if (total === 0) return this.#paint('dim', `${title.padEnd(width)} ${'░'.repeat(BAR_WIDTH)}`);
      const filled = Math.floor((BAR_WIDTH * (done + failed)) / total);
      const bar =
        this.#paint(failed > 0 ? 'yellow' : 'green', '█'.repeat(filled)) +
        this.#paint('dim', '░'.repeat(BAR_WIDTH - filled));
      return `${title.padEnd(width)} ${bar} ${done}/${total}${failed > 0 ? this.#paint('red', `, ${failed} failed`) : ''}`;
    });
  }

  #stepLines(room: number): string[] {
    const steps = [...this.#running].slice(0, room).map(([key, activity]) => {
      const { info, agent = info.kind, startedAt } = this.#history!.step(key);
      const time = formatDuration(Date.now() - startedAt!).padStart(6);
      const facts = `${time}  ${excerpt(agent, 16)}  ${excerpt(activity, 200)}`;
      return { label: printable(excerpt(info.label, 36)), facts: printable(facts) };
    });
    // It only grows, so that the columns stand still as steps come and go.
    this.#labelWidth = Math.max(this.#labelWidth, ...steps.map(({ label }) => label.length));
    const spinner = this.#paint('cyan', SPINNER[this.#frames % SPINNER.length]!);
    return steps.map(
      ({ label, facts }) => `  ${spinner} ${label.padEnd(this.#labelWidth)} ${this.#paint('dim', facts)}`,
    );
  }
}
