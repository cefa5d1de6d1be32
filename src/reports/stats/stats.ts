import { groupBy } from '../../core/group-by.ts';
import { addWork, NO_WORK, type Tally } from '../../core/tally.ts';
import type { KeptTally } from '../../journal/tallies.ts';
import { type Figures, figuresOf, type Sample } from './figures.ts';
import { dateOf, type Interval, intervalFor, periodOf, periodsBetween } from './periods.ts';

export interface StatsQuery {
  name?: string;
  by: keyof typeof NAMES;
  /** In epoch milliseconds. */
  since?: number;
  interval?: Interval;
  source?: 'all' | 'here' | 'team';
  simulated?: boolean;
}

export interface Stats {
  by: StatsQuery['by'];
  /** These are the figures of simulated runs, and of no others. */
  simulated: boolean;
  /** The runs that match, but are simulated or, with `simulated`, real. */
  leftOut: number;
  /** How many of the runs were reported from elsewhere. */
  reported: number;
  interval: Interval;
  /** The date on which each period begins, up to today. */
  periods: string[];
  total: Series;
  /** The busiest first. */
  groups: (Names & Series)[];
  saved: Tally['saved'] & { runs: number };
}

/** A trend has only the periods in which a run started. */
type Series = Figures & { trend: (Figures & { period: string })[] };
type Names = Partial<Record<'workflow' | 'version' | 'agent' | 'model' | 'reporter', string | null>>;
type Kept = Sample & { tally: KeptTally };

const NAMES = {
  workflow: ({ tally: { workflow } }) => ({ workflow }),
  version: ({ tally: { workflow, version } }) => ({ workflow, version }),
  agent: ({ part }) => ({ agent: part!.agent }),
  model: ({ part }) => ({ agent: part!.agent, model: part!.model }),
  reporter: ({ tally: { reporter } }) => ({ reporter }),
} satisfies Record<string, (sample: Kept) => Names>;

/** `all` is oldest first. */
export function statsOf(all: KeptTally[], query: StatsQuery, now: number): Stats {
  const { name, by, since, source = 'all', simulated = false } = query;
  const matching = all.filter(
    ({ workflow, reporter }) =>
      (name ?? workflow) === workflow && (source === 'all' || (source === 'here') === (reporter === null)),
  );
  const tallies = matching.filter((tally) => tally.simulated === simulated);
  const from = tallies[0]?.startedAt ?? now;
  const interval = query.interval ?? intervalFor(now - Math.min(from, since ?? from));
  const seriesOf = (samples: Sample[]): Series => ({
    ...figuresOf(samples),
    trend: [...groupBy(samples, ({ tally }) => periodOf(tally.startedAt, interval))].map(([start, some]) => ({
      period: dateOf(start),
      ...figuresOf(some),
    })),
  });

  const runs = tallies.map((tally) => ({ tally }));
  const isOfCalls = by === 'agent' || by === 'model';
  const samples: Kept[] = isOfCalls ? tallies.flatMap((tally) => tally.agents.map((part) => ({ tally, part }))) : runs;
  const savings = tallies.map(({ saved }) => saved).filter(({ steps }) => steps > 0);
  return {
    by,
    simulated,
    leftOut: matching.length - tallies.length,
    reported: tallies.filter(({ reporter }) => reporter !== null).length,
    interval,
    periods: periodsBetween(from, Math.max(now, tallies.at(-1)?.startedAt ?? now), interval).map(dateOf),
    total: seriesOf(runs),
    groups: [...groupBy(samples, (sample) => JSON.stringify(NAMES[by](sample))).values()]
      .map((some) => ({ ...NAMES[by](some[0]!), ...seriesOf(some) }))
      .sort((a, b) => (isOfCalls ? b.calls - a.calls : b.runs - a.runs)),
    saved: {
      runs: savings.length,
      steps: savings.reduce((sum, { steps }) => sum + steps, 0),
      ...savings.reduce(addWork, NO_WORK),
    },
  };
}
