// A program of its own. Each line of its input lists all that Cairn has running; the input ends when Cairn does.
import { ProcessTree } from './tree.ts';

// Under Node's own name, a `killall node` would take it down together with Cairn.
process.title = 'watchdog';

let lines = ['[]', ''];
for await (const text of process.stdin.setEncoding('utf8')) lines = (lines.join('\n') + text).split('\n').slice(-2);

const [lastWholeLine] = lines;
await new ProcessTree(JSON.parse(lastWholeLine!)).kill();
