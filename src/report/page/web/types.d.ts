// The data that the C side writes, and the little of the browser and Chart.js that tsc lacks.

/** A table, whose rows are arrays in the order of its columns. */
interface Collected<Row, Summary = object> {
  summary: Summary;
  remarks: string[];
  columns: (keyof Row)[];
  rows: unknown[][];
}

/** Each row gets its place in its table. */
type Numbered<Row> = Row & { id: number };

type Metric = "cycles" | "instructions" | "mispredicts";
type Why = "work" | "dependences" | "misprediction" | "front_end" | "memory";
type Totals = Record<Metric, number>;
type Costs = Totals & Record<Why, number>;

interface FunctionRow extends Costs {
  name: string;
  module: string | null;
  selected: number;
  calls: number;
  l1d_misses: number;
  ll_misses: number;
  total_cycles: number;
  total_instructions: number;
  total_mispredicts: number;
}

interface CallRow extends Totals {
  caller: number;
  callee: number;
  calls: number;
}

interface TreeRow extends Costs {
  parent: number | null;
  function: number | null;
}

interface LineRow extends Costs {
  function: number;
  file: number;
  line: number;
}

interface CodeRow extends Totals {
  function: number;
  address: string;
  length: number;
  text: string;
  target: string | null;
  callee: number | null;
  taken_share: number | null;
  file: number | null;
  line: number | null;
}

interface SourceFile {
  path: string;
  problem: string | null;
  lines: Record<number, string | null>;
}

interface ProfileData {
  filter: string | null;
  functions: Collected<FunctionRow>;
  tree: Collected<TreeRow>;
  lines: Collected<LineRow>;
  files: SourceFile[];
}

interface BranchRow {
  function: number;
  address: string;
  file: number | null;
  line: number | null;
  executed: number;
  mispredicts: number;
  error: number;
  cycles: number;
}

interface VerdictRow {
  branch: number;
  cause: string | null;
  evidence: string;
  advice: string;
  is_urgent: number;
  context: string | null;
  copies: number;
  leader: number | null;
  second_leader: number | null;
  caller: number | null;
  deciding_caller: number | null;
  other_caller: number | null;
  /** The executions that the next two span. They have a letter for each point. */
  executed: number;
  taken: string | null;
  missed: string | null;
}

type Step = "first" | "second" | "third";
type ApproachRow = { branch: number; share: number; taken: number; missed: number } & Record<Step, number | null> &
  Record<`${Step}_taken`, number>;

interface ReportSummary {
  command: string | null;
  instructions: number | null;
  mispredicts: number;
  cycles: number | null;
  sampled: number;
  l1d_misses?: number;
}

interface IntervalRow {
  cluster: number;
  thread: number;
  start: number;
  length: number;
  mispredicts: number;
}

interface ProgramPhases {
  intervals: Collected<IntervalRow, { unit: string }>;
  phases: Collected<{ phase: string; weight: number; mispredicts: number; flips: string | null }>;
  contents: Collected<{ interval: number; function: number | null; instructions: number; branch: number | null; mispredicts: number }>;
  threads: Collected<{ thread: number; process: number }>;
}

interface FunctionPaths {
  function: number;
  verdict: string;
  lacks_graphviz: boolean;
  /** SVG. */
  picture: string | null;
  paths: Collected<{ count: number; share: number; greedy: number; lines: string | null }>;
}

interface MemoryRow {
  module: string | null;
  address: string;
  function: string | null;
  file: string | null;
  line: number | null;
  kind: string;
  access: string;
  executed: number;
  phases: number;
  first_phases: string;
  branch: string | null;
  branch_address: string | null;
}

/** A string in place of a view says why there is none. */
interface ReportData extends ProfileData {
  verdict: Collected<object, ReportSummary>;
  notes: Collected<object>;
  calls: Collected<CallRow>;
  code: Collected<CodeRow>;
  branches: Collected<BranchRow>;
  verdicts: Collected<VerdictRow>;
  approaches: Collected<ApproachRow>;
  phase_counts: Collected<{ granularity: number; phases: number; share: number }>;
  phase_lengths: Collected<{ granularity: number; heat: string; length: number; phase_share: number }>;
  phase_summary: Collected<{ granularity: number; eligible: number; phased_share: number | null; outside_longest_share: number | null }>;
  program: ProgramPhases | string;
  paths: { share: number; functions: FunctionPaths[] } | string;
  memory: Collected<MemoryRow> | string | null;
}

type Side = "old" | "new";
type ChangeRow = { name: string; module: string | null; file: string | null; why: string | null } & Record<`${Side}_${Metric}`, number> &
  Record<`${Side}_line`, number | null>;

type DiffData = Record<Side, ProfileData & { totals: Collected<object, Totals & { trace: string; command: string | null }> }> & {
  why: string | null;
  functions: Collected<ChangeRow>;
  lines: Collected<ChangeRow>;
};

interface SweepRow {
  trace: string;
  predictor: string;
  predicts: string;
  storage_bits: number | null;
  mispredicts: number;
  rate: number | null;
  mpki: number | null;
  simulated_share?: number | null;
}

/** The page's address, or changes to it. */
type State = Record<string, string | number | null>;

interface Frame {
  function: number | null;
  costs: Costs;
  children: Frame[];
}

interface Point {
  x: number;
  y: number;
  label?: string;
}

interface Series {
  label: string;
  points: Point[];
  dashed?: boolean;
  stepped?: boolean;
  dots?: boolean;
}

interface Plot {
  title: string;
  series: Series[];
  xTitle: string;
  yTitle: string;
  /** The base of a logarithmic axis. */
  base?: number;
  formatX?: (x: number) => string;
  yMax?: number;
  tall?: boolean;
}

interface TableColumn<Row> {
  heading: string;
  /** What the heading means. */
  hint?: string;
  value: (row: Row) => string | number | null;
  /** How a number is shown. */
  format?: (value: number) => string;
  /** Fills the cell, in place of the value. */
  draw?: (cell: HTMLElement, row: Row) => unknown;
  className?: string;
}

declare class Chart {
  constructor(canvas: HTMLCanvasElement, configuration: object);
  static defaults: { color: string; borderColor: string };
  static instances: Record<string, Chart>;
  readonly ctx: CanvasRenderingContext2D;
  readonly width: number;
  readonly height: number;
  destroy(): void;
}

declare class DecompressionStream extends TransformStream<Uint8Array, Uint8Array> {
  constructor(format: string);
}
