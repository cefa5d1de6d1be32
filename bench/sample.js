// The measured process. It loads one engine and one workload and nothing else, since a cold start counts every import.
const [engineName, workloadName, dir, phase] = process.argv.slice(2);

const { open } = await import(`./engines/${engineName}.js`);
const { perform } = await import(`./workloads/${workloadName}.js`);

const engine = await open(dir);
const report = await perform(engine, phase);
await engine.close();

console.log(JSON.stringify({ ...report, peakRssMb: process.resourceUsage().maxRSS / 1024 }));
