import { readlinkSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { isAlive, until } from '../support/project.js';
import { awaiting } from './support.js';

/** What every executor owes a workflow. `open(body, options)` gives a `flowProject` whose runs use that executor. */
export function testExecutor(open) {
  const run = (project, ...args) => project.json('run', 'flow.mjs', '--id', 'r', ...args);

  test('a command has its arguments, folder, variables and input, and gives its output and its log', async () => {
    const project = await open(
      `return [
        await sh('cat; cat here; echo "$ONE $CAIRN_RUN"; echo ö >&2; exit 3',
          { cwd: 'sub', env: { ONE: 'a b' }, stdin: 'in\\n', reject: false, label: 'talk' }),
        (await sh('pwd')).stdout,
        (await exec\`cat \${process.cwd() + '/sub/here'}\`).stdout,
        (await sh('cat', { stdin: 'é'.repeat(3e6) })).stdout === 'é'.repeat(3e6),
        await code(sh('exit 1')),
        await code(exec\`no-such-program\`),
      ];`,
      { files: { 'sub/here': 'file\n' } },
    );
    expect((await run(project)).output).toMatchObject([
      { stdout: 'in\nfile\na b r', stderr: 'ö', exitCode: 3 },
      project.dir,
      'file',
      true,
      'COMMAND_FAILED',
      'COMMAND_NOT_FOUND',
    ]);
    const { stdout: log } = await project.cairn('logs', 'r', 'talk');
    expect(log.split('\n').filter(Boolean).sort()).toEqual(['a b r', 'file', 'in', 'ö']);
  });

  test('edits of every kind reach the workspace and the next step, also from a step that failed', async () => {
    const project = await open(
      `await sh(\`mkdir new; perl -e 'print chr 0, chr 255' > 'new/ä b'; rm gone; mv old moved
         node -e "fs.chmodSync('moved', 0o755); fs.symlinkSync('moved', 'link')"\`);
       await code(sh('echo half > half; exit 1'));
       await sh('echo half > .gitignore');
       return (await sh('cat link; cat new/ä* | wc -c')).lines;`,
      { files: { gone: '', old: 'kept\n' } },
    );
    expect((await run(project)).output).toEqual(['kept', '2']);
    expect([project.exists('gone'), project.exists('old'), project.read('half')]).toEqual([false, false, 'half\n']);
    expect([statSync(project.path('moved')).mode & 0o100, readlinkSync(project.path('link'))]).toEqual([64, 'moved']);
    expect(project.git('diff', '--cached', '--name-only')).toBe('');
  });

  test('steps that edit one file at once all keep their edits, and a commit moves the branch', async () => {
    const project = await open(
      `await parallel(['a', 'e', 'i'].map((line, index) => () => sh(\`touch $SHARED/\${line}
         ${['a', 'e', 'i'].map(awaiting).join('; ')}
         \${index > 0 ? \`until test -e $SHARED/done\${index - 1}; do sleep 0.05; done\` : ''}
         perl -pi -e 's/\${line}/\\\\U$&/' list; touch $SHARED/done\${index}\`)));
       await sh('git commit --quiet --all --message Shout');`,
      { files: { list: 'a\nb\nc\nd\ne\nf\ng\nh\ni\n' } },
    );
    expect(await run(project)).toMatchObject({ status: 'succeeded' });
    expect(project.lines('list').join('')).toBe('AbcdEfghI');
    expect([project.git('log', '--format=%s', 'main'), project.git('status', '--short')]).toEqual(['Shout\nStart', '']);
  });

  test('a worktree is set up, and its change lands after a check of the merged files', async () => {
    const project = await open(
      `const change = await worktree('w', async () => {
         await agent('«fs.copyFileSync(cwd + "/deps/lib", cwd + "/made")»');
         await sh('echo more >> made');
       });
       await land(change, { check: () => sh('grep more made; test -e deps/lib') });
       return change.files;`,
      { files: { '.gitignore': 'deps\n' }, config: { worktreeSetup: 'mkdir deps; echo lib > deps/lib' } },
    );
    expect(await run(project)).toMatchObject({ status: 'succeeded', output: ['made'] });
    expect(project.git('show', 'main:made')).toBe('lib\nmore');
  });

  test("time limits and a step's signal end its processes", async () => {
    const project = await open(`
      const stop = new AbortController();
      const hang = (name, options) => code(sh(\`echo $$ > $SHARED/\${name}; touch \${name}; exec sleep 600\`, options));
      const watch = setInterval(() => process.getBuiltinModule('fs').existsSync(process.env.SHARED + '/signal') && stop.abort(), 20);
      const codes = await Promise.all([hang('timeout', { timeout: '2s' }), hang('silence', { silence: '2s' }), hang('signal', { signal: stop.signal })]);
      clearInterval(watch);
      return codes;`);
    expect((await run(project)).output).toEqual(['TIMEOUT', 'STALLED', 'ABORTED']);
    for (const name of ['timeout', 'silence', 'signal'])
      expect(isAlive(project.read(project.shared(name)).trim())).toBe(false);
    expect(project.exists('timeout')).toBe(true);
  });

  test('an agent shows its activity, log and spending as it works, and a cancel ends the run', async () => {
    const project = await open(`await Promise.all([
      sh('echo $$ > $SHARED/pid; exec sleep 600'),
      agent(\`«report({ type: 'activity', text: 'Reading the code' }); log('so far');
        report({ type: 'usage', usage: { inputTokens: 7, outputTokens: 2, costUsd: 0.5 } }); await until('/never')»\`, { label: 'slow' })]);`);
    const running = project.start('run', 'flow.mjs', '--id', 'r', '--verbose');
    await until(() => running.output.stderr.includes('Reading the code') && project.lines(project.shared('pid'))[0]);
    await until(async () => (await project.cairn('logs', 'r', 'slow')).stdout.includes('so far'));
    const usage = { inputTokens: 7, outputTokens: 2, costUsd: 0.5 };
    expect(await project.json('status', 'r')).toMatchObject({ status: 'running', usage });
    expect(await project.json('cancel', 'r')).toMatchObject({ status: 'cancelled', usage });
    expect(isAlive(project.lines(project.shared('pid'))[0])).toBe(false);
  });

  test('after Ctrl-C an agent goes on from its edits, in its own session', async () => {
    const project =
      await open(`return agent(\`«if (heard.includes('interrup' + 'ted')) return fs.readFileSync(cwd + '/half', 'utf8');
      report({ type: 'activity', text: 'at it' }); fs.appendFileSync(cwd + '/half', 'once');
      fs.writeFileSync(env.SHARED + '/begun', ''); await until('/never')»\`);`);
    const running = project.start('run', 'flow.mjs', '--id', 'r');
    await until(() => project.exists(project.shared('begun')));
    running.kill('SIGINT');
    expect((await running.done).exitCode).toBe(130);
    expect(project.read('half')).toBe('once');
    expect(await project.json('resume', 'r')).toMatchObject({ status: 'succeeded', output: 'once' });
  });

  test('an agent gets its settings and skills, remembers a conversation, and mends an answer', async () => {
    const project = await open(
      `const chat = conversation({ model: 'big', system: 'Be brief.', skills: ['tidy'] });
       return [
         await chat.send('The word is quince. «return [turn.model, turn.system, fs.readFileSync(turn.skills[0].dir + "/more/rules")]»'),
         await chat.send('«return heard.includes("qui" + "nce")»'),
         await agent('«return heard.includes("could not" + " be used") ? 1 : "none"»', { schema: { type: 'integer' } }),
       ];`,
    );
    project.write(`${project.home}/.agents/skills/tidy/SKILL.md`, '---\nname: tidy\ndescription: Tidy.\n---\nTidy.');
    project.write(`${project.home}/.agents/skills/tidy/more/rules`, 'Größe');
    expect((await run(project)).output).toEqual(['big,Be brief.,Größe', 'true', 1]);
  });

  test('a used-up quota is waited for, and a cap holds the next call back', async () => {
    const project = await open(`
      await agent(\`«if (!fs.existsSync(env.SHARED + '/reset')) {
          fs.writeFileSync(env.SHARED + '/reset', '');
          const { CairnError } = await import(${JSON.stringify(new URL('../../dist/index.js', import.meta.url))});
          throw new CairnError('AGENT_QUOTA', 'Used up.', { details: { resetAt: Date.now() + 4000 } });
        }
        report({ type: 'usage', usage: { inputTokens: 1, outputTokens: 1, costUsd: 3 } })»\`);
      await agent('«»');`);
    const summary = await run(project, '--max-cost', '2');
    expect(summary).toMatchObject({ status: 'waiting', counts: { ran: 1 }, waits: [{ kind: 'budget' }] });
    expect((await project.cairn('logs', 'r')).stdout).toContain('The quota of scripted is used up');
  });

  test('a step gets the secret that it is given, an agent no other, and none is stored', async () => {
    const project = await open(
      `const given = { env: { GIVEN_TOKEN: process.env.DEPLOY_TOKEN } };
       return [
         (await sh('echo $GIVEN_TOKEN; echo $GIVEN_TOKEN > $SHARED/got', given)).stdout,
         await agent('«return [env.GIVEN_TOKEN.length, env.DEPLOY_TOKEN]»', given),
         (await sh('wc -c', { ...given, stdin: '[secret:DEPLOY_TOKEN]' })).stdout,
       ];`,
      { env: { DEPLOY_TOKEN: 'tok-1234567890' } },
    );
    expect((await run(project)).output).toEqual([expect.stringMatching(/^\[secret:\w+\]$/), '14,', '21']);
    expect(project.read(project.shared('got'))).toBe('tok-1234567890\n');
    expect((await project.spawn('grep', ['-r', 'tok-1234567890', '.cairn']).done).exitCode).toBe(1);
  });
}
