import { agent, parallel, phase } from 'cairnflow/script';

const subject = process.argv[2] ?? 'this repository';

phase('Review');
const angles = ['correctness', 'security', 'tests'];
const reviews = await parallel(angles.map((angle) => () => agent(`Review ${subject} for ${angle}.`, { label: angle })));

phase('Report');
console.log(await agent(`Sum up these reviews:\n${reviews.filter(Boolean).join('\n\n')}`, { label: 'report' }));
