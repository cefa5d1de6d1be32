import { Argument, type Command as Parser } from 'commander';
import { overview } from './overview.ts';
import { jsonLine, painter, writeOut } from './terminal.ts';

/** A command about the command line itself, which is no operation. It gives the exit code. */
export type OwnTask = () => Promise<number>;

export function addOwnCommands(
  program: Parser,
  onTask: (task: OwnTask) => void,
  examples: (lines: string[]) => string,
): void {
  const print = (json: boolean, compose: () => Promise<string>) =>
    onTask(async () => {
      const text = await compose();
      writeOut(json ? jsonLine({ text }) : `${text}\n`);
      return 0;
    });

  program
    .command('man')
    .description('Print the manual, or the part about one command.')
    .argument('[command...]', 'The words of a command.')
    .option('--roff', 'As a page for man(1).')
    .option('--json', 'Print the result as JSON.')
    .addHelpText('after', examples(['man', 'man skill install', 'man --roff > cairn.1']))
    .action((topic: string[], { roff, json }) =>
      print(json, async () => {
        const { manualRoff, manualText } = await import('./manual.ts');
        if (roff) return manualRoff(program, topic);
        return manualText(program, topic, json ? (_style, text) => text : painter(process.stdout));
      }),
    );

  program
    .command('completion')
    .description('Print the script with which a shell completes commands and flags.')
    .addArgument(new Argument('<shell>', 'The shell.').choices(['bash', 'zsh', 'fish']))
    .option('--json', 'Print the result as JSON.')
    .addHelpText('after', examples(['completion bash', 'completion zsh', 'completion fish']))
    .action((shell, { json }) =>
      print(json, async () => (await import('./completion.ts')).completionScript(program, shell)),
    );

  program
    .command('help')
    .description('Show the flags and examples of a command.')
    .argument('[command...]', 'The words of a command.')
    .option('--all', 'Say what each command does.')
    .option('--json', 'Print the result as JSON.')
    .addHelpText('after', examples(['help run', 'help skill install', 'help --all']))
    .action((topic: string[], { all, json }) =>
      print(json, async () => {
        const { commandNamed, helpOf } = await import('./outline.ts');
        if (all) program.configureHelp({ formatHelp: (_program, help) => overview(program, help, { all }) });
        return helpOf(commandNamed(program, topic)).trimEnd();
      }),
    );
}
