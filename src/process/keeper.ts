import { once } from 'node:events';
import type { Socket } from 'node:net';
import { constants } from 'node:os';
import { createInterface } from 'node:readline';
import { getSystemErrorName } from 'node:util';
import spawn from 'cross-spawn';
import { CairnError } from '../core/errors.ts';
import { ProcessTree } from './tree.ts';
import type { Exit, Family, Program } from './types.ts';
import { findProgram } from './which.ts';

const PRCTL = ({ x64: 157, arm64: 167 } as Record<string, number>)[process.arch];
const BECOME_SUBREAPER = `syscall(${PRCTL}, 36, 1, 0, 0, 0)`;

/**
 * The keeper is the parent of one program. As a child subreaper it adopts every orphan below it, so it has no children
 * exactly when the whole family is gone. Once its line to Cairn closes, on purpose or by Cairn's death, it kills them.
 * It signals only children that it has not reaped, whose ids cannot have been reused.
 *
 * It is Perl because Node can neither call prctl nor reap adopted children, and Perl comes with most Linux systems
 * and starts in about a millisecond. It loads no module.
 */
const KEEPER = String.raw`
  ${BECOME_SUBREAPER};
  $0 = 'keeper';
  open my $cairn, '+<&=', 3 or die;

  # The environment comes over the line: there it neither configures Perl nor shows in ps.
  my @variables = do { local $/ = "\0\0"; my $text = <$cairn>; chomp $text or exit; split /\0/, $text };

  sub fail { syswrite $cairn, 'errno ' . ($! + 0) . "\n"; exit }
  my $program = fork // fail;
  if (!$program) {
    setpgrp;
    %ENV = map { split /=/, $_, 2 } @variables;
    exec { $ARGV[0] } @ARGV or fail;
  }
  close $_ for STDIN, STDOUT, STDERR;
  $SIG{$_} = sub {} for qw(CHLD HUP INT PIPE TERM);

  vec(my $line, 3, 1) = 1;
  while ((my $reaped = waitpid -1, 1) >= 0) {
    if ($reaped == $program) { syswrite $cairn, "status $?\n"; $program = -1 }
    next if $reaped;
    # SIGCHLD ends the wait. The timeout covers one that came just before it.
    next if select(my $closed = $line, undef, undef, 0.05) < 1;
    opendir my $proc, '/proc';
    for my $pid (reverse grep /^\d/, readdir $proc) {
      open my $stat, '<', "/proc/$pid/stat" or next;
      my ($parent, $group) = join('', <$stat>) =~ /.*\) \S (\d+) (\d+)/s;
      kill 'KILL', $pid, $group == $$ ? () : -$group if $parent == $$;
    }
    select undef, undef, undef, 0.002;
  }
`;

let perl: string | false | undefined;

export function canKeep(): boolean {
  perl ??= process.platform === 'linux' && PRCTL !== undefined && findCapablePerl();
  return perl !== false;
}

export async function startKept({ command, args, cwd, env }: Program): Promise<Family> {
  const child = spawn(perl as string, ['-e', KEEPER, '--', command, ...args], {
    cwd,
    env: {},
    detached: true,
    stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
  });
  await once(child, 'spawn');
  const line = child.stdio[3] as Socket;
  const variables = Object.entries(env).flatMap(([name, value]) => (value === undefined ? [] : `${name}=${value}`));
  line.write(`${variables.join('\0')}\0\0`);

  const tree = ProcessTree.of(child.pid!);
  const gone = once(child, 'exit').then(async ([, signal]) => {
    tree.noteReaped(child.pid!);
    if (!signal) return;
    // The keeper itself was killed, so its work falls to us.
    await tree.kill().catch(() => {});
    await tree.gone();
  });
  return {
    child,
    tree,
    exit: readExit(line, command),
    gone,
    terminate: () => tree.terminate(),
    kill: async () => void line.end(),
  };
}

function findCapablePerl(): string | false {
  const path = findProgram('perl', { PATH: `/usr/bin:${process.env.PATH}` });
  // Emulators and system call filters may refuse the call.
  return path !== undefined && spawn.sync(path, ['-e', `exit ${BECOME_SUBREAPER}`], { env: {} }).status === 0 && path;
}

async function readExit(line: Socket, command: string): Promise<Exit> {
  const report = await new Promise<string>((resolve) => {
    const lost = () => resolve('');
    createInterface(line).once('line', resolve).on('close', lost).on('error', lost);
  });
  const [kind, digits] = report.split(' ');
  const value = Number(digits);
  if (kind === 'status') return decodeWaitStatus(value);
  if (kind === 'errno') throw Object.assign(new Error(`exec ${command}`), { code: getSystemErrorName(-value) });
  throw new CairnError('PROCESS_LOST', `The process that supervised ${command} was killed, so ${command} was ended`, {
    hint: 'Check whether the machine ran out of memory, then resume the run.',
  });
}

function decodeWaitStatus(status: number): Exit {
  const number = status & 0x7f;
  if (number === 0) return { exitCode: status >> 8, signal: null };
  const signal = (Object.keys(constants.signals) as NodeJS.Signals[]).find(
    (name) => constants.signals[name] === number,
  );
  // Real-time signals have no name, and are reported as a shell would.
  return signal ? { exitCode: null, signal } : { exitCode: 128 + number, signal: null };
}
