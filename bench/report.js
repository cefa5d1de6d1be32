const HEADINGS = ['Workload', 'Engine', 'Median ms', 'Range ms', 'Time / Cairn', 'Peak RSS MB', 'RSS / Cairn'];
const TEXT_COLUMNS = 2;

/** The results as a Markdown table, with what was measured and on which machine. */
export function formatReport({ machine, rounds, workloads }) {
  const rows = workloads.flatMap(({ name, engines }) => engines.map((result) => [name, ...formatResult(result)]));
  return [
    ...formatTable(rows),
    '',
    ...workloads.map(({ name, description }) => `- ${name}: ${description}`),
    '',
    `Each step returns 1 KB. A ratio above 1 is in Cairn's favour. Rounds: ${rounds}.`,
    `${machine.cpu}, ${machine.cores} cores, ${machine.memoryGb} GB, ${machine.system}, Node ${machine.node}`,
  ].join('\n');
}

function formatResult({ engine, ms, peakRssMb, timeRatio, memoryRatio, samples }) {
  const times = samples.map((sample) => Math.round(sample.ms));
  const range = `${Math.min(...times)} to ${Math.max(...times)}`;
  return [engine, ms.toFixed(0), range, formatRatio(timeRatio), peakRssMb.toFixed(0), formatRatio(memoryRatio)];
}

function formatRatio(ratio) {
  return ratio === undefined ? '' : `${ratio.toFixed(2)}x`;
}

function formatTable(rows) {
  const widths = HEADINGS.map((heading, column) => Math.max(heading.length, ...rows.map((row) => row[column].length)));
  const pad = (cell, column) => (column < TEXT_COLUMNS ? cell.padEnd(widths[column]) : cell.padStart(widths[column]));
  const rule = widths.map((width) => '-'.repeat(width));
  return [HEADINGS, rule, ...rows].map((row) => `| ${row.map(pad).join(' | ')} |`);
}
