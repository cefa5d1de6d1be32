import { text } from '../../graph/fields.ts';
import { expression, outputOf } from '../../graph/templates.ts';
import { amount, firstOf, optionalText, own, RUN_ID, stepType } from '../step-type.ts';

const AS_MEMORY =
  '{"memory_id": it.id, "kind": it.?type.orValue("fact"), "title": it.?title.orValue(""), "content": it.?text.orValue("")}';

export const KNOWLEDGE_TYPES = {
  read_memory: stepType({
    config: { query: optionalText, limit: amount, kind: text.optional() },
    expand: ({ query: search, limit = 10, kind: type }) => [
      {
        boardRead: { kind: 'memory', search, type, limit },
        output: { count: expression('size(self.output)'), memories: own(`.map(it, ${AS_MEMORY})`) },
      },
    ],
  }),

  write_memory: stepType({
    config: {
      content: optionalText,
      title: optionalText,
      summary: optionalText,
      kind: text.optional(),
      scope: optionalText,
    },
    expand: ({ content, title, summary, kind, scope }, { name, material, materialType }) => [
      {
        boardWrite: {
          kind: 'memory',
          scope: scope === 'run' ? 'run' : 'project',
          type: kind ?? (content ? undefined : materialType) ?? 'fact',
          title: firstOf(title, summary) ?? name,
          text: firstOf(content, material, summary),
          value: summary ? { summary } : undefined,
        },
        output: { memory_id: own('.id') },
      },
    ],
  }),

  write_artifact: stepType({
    config: {
      artifact_type: text.optional(),
      title: optionalText,
      content: optionalText,
      file_path: text.optional(),
      owner_id: text.optional(),
    },
    says: 'content',
    concludes: true,
    expand({ artifact_type: type = 'research_note', title, content, file_path: path, owner_id: owner }, job) {
      const written = content ?? job.material;
      if ((written ?? path) === undefined)
        job.report([], 'It has no `content` or `file_path`, and no step before it writes anything.', {
          severity: 'warning',
        });
      const entry = {
        kind: 'artifact',
        scope: 'project',
        type,
        title: firstOf(title) ?? job.name,
        about: owner ?? RUN_ID,
      };
      const output = { artifact_id: own('.id'), display_id: own('.id'), hash: own('.hash'), content: written ?? '' };
      if (path === undefined || written === undefined)
        return [{ boardWrite: { ...entry, status: 'draft', path, text: written }, output }];

      const file = outputOf(`${job.id}:file`);
      return [
        // With no content of its own, the step names a file that an earlier one may have written.
        { id: `${job.id}:file`, writeFile: path, text: written, keep: content === undefined },
        {
          boardWrite: {
            ...entry,
            status: 'draft',
            path: expression(`${file}.path`),
            text: expression(`${file}.path == null ? ${file}.text : null`),
          },
          output: { ...output, content: expression(`${file}.text`) },
        },
      ];
    },
  }),

  read_artifact: stepType({
    config: { artifact_id: text },
    says: 'content',
    expand({ artifact_id: id }, job) {
      const [entry, file] = [outputOf(`${job.id}:entry`), outputOf(`${job.id}:file`)];
      return [
        { id: `${job.id}:entry`, boardWait: { id } },
        {
          id: `${job.id}:file`,
          if: `!${entry}.?path.orValue("://").contains("://")`,
          readFile: expression(`${entry}.path`),
        },
        {
          value: {
            artifact: expression(entry),
            content: expression(`${file} == null ? ${entry}.?text.orValue(null) : ${file}`),
          },
        },
      ];
    },
  }),

  wait_for_artifact: stepType({
    config: { owner_id: text, artifact_type: text },
    expand: ({ owner_id: about, artifact_type: type }, { attempts: { timeout } }) => [
      { boardWait: { kind: 'artifact', about, type }, timeout, output: { artifact_id: own('.id') } },
    ],
  }),
};
