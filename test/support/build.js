import { execFileSync } from 'node:child_process';

/** Tests of the command line run what would be shipped. */
export default function build() {
  execFileSync('npm', ['run', '--silent', 'build'], { stdio: ['ignore', 'ignore', 'inherit'] });
}
