// The data that the C side writes, and the little of Chart.js that the pages use.

interface Collected<Summary, Row> {
  summary: Summary;
  remarks: string[];
  rows: Row[];
}

interface Finding {
  where: string;
  module: string | null;
  function: string | null;
  file: string | null;
  line: number;
  executed: number;
  mispredicts: number;
  cause: string;
  evidence: string;
  advice: string;
  context: string | null;
  /** The executions that the two series span. */
  timedExecutions: number;
  takenPerMille: number[];
  missedPerMille: number[];
  sparkline: string;
}

interface ReportSummary {
  command: string | null;
  model: string;
  instructions: number | null;
  conditional_branches: number;
  mispredicts: number;
  mpki: number | null;
  time_share: number | null;
  branches: number;
}

interface Problem {
  problem: string;
}

interface PhaseSummaryRow {
  granularity: number;
  eligible: number;
  phased_share: number | null;
  outside_longest_share: number | null;
  hot_outside_share: number | null;
  cold_outside_share: number | null;
}

interface ProgramPhases {
  intervals: Collected<{ unit: string }, { interval: number; cluster: number; length: number; mispredicts: number; function: string | null }>;
  phases: Collected<object, { phase: string; weight: number; mispredicts: number; functions: string | null; flips: string | null }>;
}

interface DrawnFunction {
  name: string;
  verdict: string;
  /** SVG. */
  picture: string | null;
  paths: { count: number; definite: number; potential: number; greedy: boolean; lines: string }[];
}

interface Paths {
  overview: Collected<object, never>;
  functions: DrawnFunction[];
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
  longest_label: string;
  longest_dominant: string | null;
  branch: string | null;
}

interface ReportData {
  lengths: Collected<object, { granularity: number; heat: string; length: number; phase_share: number }>;
  phaseSummary: Collected<object, PhaseSummaryRow>;
  program: ProgramPhases | Problem;
  paths: Paths | Problem;
  memory: Collected<object, MemoryRow> | Problem;
  overview: Collected<ReportSummary, never>;
  cdf: Collected<object, { granularity: number; phases: number; share: number }>;
  findings: Finding[];
  files: Record<string, { problem: string | null; lines: Record<string, string | null> }>;
}

interface SweepRow {
  trace: string;
  predictor: string;
  storage_bits: number | null;
  mispredicts: number;
  rate: number | null;
  mpki: number | null;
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
  scattered?: boolean;
}

interface Plot {
  series: Series[];
  xTitle: string;
  yTitle: string;
  logarithmic?: boolean;
  yMax?: number;
  tall?: boolean;
}

interface TableColumn<Row> {
  heading: string;
  value: (row: Row) => string | number;
  /** How a number is shown. */
  format?: (value: number) => string;
  className?: string;
}

declare class Chart {
  constructor(canvas: HTMLCanvasElement, configuration: object);
  static defaults: { color: string; borderColor: string };
  readonly ctx: CanvasRenderingContext2D;
  readonly width: number;
  readonly height: number;
  destroy(): void;
}
