import { createHash } from 'node:crypto';

export function dice(seed) {
  let throws = 0;
  const fraction = () => createHash('sha256').update(`${seed} ${throws++}`).digest().readUInt32BE() / 2 ** 32;
  const between = (low, high) => low + Math.floor(fraction() * (high - low + 1));
  return {
    fraction,
    between,
    chance: (odds) => fraction() < odds,
    pick: (choices) => choices[between(0, choices.length - 1)],
    /** As likely to be 1 to 10 as 10 to 100. */
    spread: (high) => Math.floor(high ** fraction()),
  };
}

const KINDS = ['agent', 'agent', 'command', 'function', 'once', 'sleep', 'gate', 'landing', 'landing'];

/** A workflow as data: every kind of step at least once, in a random nest of children, sequences and fan-outs. */
export function newPlan({ between, chance, fraction, pick }, extraSteps) {
  const kinds = [...KINDS, ...Array.from({ length: extraSteps }, () => pick(KINDS))];
  const some = (odds) =>
    Object.keys(odds)
      .filter((action) => chance(odds[action]))
      .join(' ');
  const steps = kinds.map((kind, index) => ({
    kind,
    name: `${kind}${index}`,
    actions: some({ stray: 0.15, dawdle: 0.4, ...(kind === 'landing' ? { share: 0.4 } : { write: 0.3 }) }),
    ...(kind === 'landing' && { broken: chance(0.2), exposed: chance(0.3), gated: chance(0.3), batch: chance(0.5) }),
    ...(['landing', 'gate'].includes(kind) && { answer: chance(0.7) ? 'yes' : 'no' }),
  }));

  const parts = steps
    .map((step) => ({ step, place: fraction() }))
    .sort((a, b) => a.place - b.place)
    .map(({ step }) => step);
  for (let kind = 'child'; parts.length > 1; kind = pick(['sequence', 'child', 'parallel', 'pipeline'])) {
    const at = between(0, parts.length - 2);
    parts.splice(at, 0, { kind, parts: parts.splice(at, between(2, 4)) });
  }
  return { root: parts[0], steps };
}
