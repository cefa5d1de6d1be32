// These keep Fulcrum's names, so that a program which was written for it reads the same fields.

export interface ByHandDefinition {
  name: string;
  version?: string | number;
  description?: string;
  steps: {
    step_id: string;
    step_type: string;
    name?: string;
    depends_on?: string[];
    [other: string]: unknown;
  }[];
}

export interface ByHandStep {
  step_id: string;
  status: 'pending' | 'ready' | 'completed' | 'failed';
  /** How often it was reported on. */
  attempts: number;
  result?: unknown;
  error?: string;
  completed_at?: string;
}

export interface ByHandRun {
  wf_id: string;
  workflow_name: string;
  workflow_version: string | null;
  status: 'running' | 'waiting_input' | 'waiting_dependency' | 'failed' | 'completed' | 'cancelled';
  status_category: 'active' | 'blocked' | 'done';
  steps: ByHandStep[];
  /** The steps that can be completed or failed now, in the order of the definition. */
  ready_steps: string[];
  current_step_id: string | null;
  inputs: unknown;
  task_id: string | null;
  /** The ids of the board's entries that belong to the run, or are about it or its task. */
  handoff_refs: string[];
  artifact_refs: string[];
  error: string | null;
  created_at: string;
}

/** Runs whose steps the calling program does itself. Cairn keeps their order and their record. */
export interface ByHand {
  /** Keeps a definition on the project's board, in place of one with the same name and version. */
  register(definition: ByHandDefinition): Promise<void>;
  list(): Promise<ByHandDefinition[]>;
  /** By name it takes the version that was registered last. The run keeps the definition that it starts with. */
  start(
    workflow: string | ByHandDefinition,
    options?: { id?: string; version?: string; inputs?: unknown; task?: string },
  ): Promise<ByHandRun>;
  get(run: string): Promise<ByHandRun>;
  complete(run: string, step: string, result?: unknown): Promise<ByHandRun>;
  fail(run: string, step: string, error: string): Promise<ByHandRun>;
  /** Opens the step that failed the run again. Any other run has its one ready step completed with `data`. */
  resume(run: string, data?: unknown): Promise<ByHandRun>;
  cancel(run: string, reason?: string): Promise<ByHandRun>;
}
