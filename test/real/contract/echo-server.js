import { createInterface } from 'node:readline';
import { respond } from './echo.js';

for await (const line of createInterface({ input: process.stdin })) {
  const answer = respond(JSON.parse(line), process.env.ECHO_WORD);
  if (answer) console.log(answer);
}
