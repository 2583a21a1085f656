import type { Fragment } from "./lines.ts";

/** Columns are told from a table by their lines: several, and long. */
const COLUMN_LINES = 3;
const COLUMN_LINE_CHARACTERS = 22;
/** In font sizes. */
const LEAST_GUTTER = 0.8;
const PARAGRAPH_STEP = 1.7;
/** A page with more is a map or a chart, and is read row by row. */
const MAX_ORDERED_FRAGMENTS = 3000;

type Row = Fragment[];

/** Down the page and column by column. A table's cells stay in their rows, with tabs between them. */
export function pageText(fragments: Fragment[]): string {
  const byTurn = [0, 1, 2, 3].map((turn) => fragments.filter((fragment) => fragment.turn === turn));
  return byTurn
    .sort((a, b) => lengthOf(b) - lengthOf(a))
    .flatMap((turned) => (turned.length > MAX_ORDERED_FRAGMENTS ? [rowsOf(turned)] : blocksOf(rowsOf(turned))))
    .filter((rows) => rows.length > 0)
    .map(blockText)
    .join("\n");
}

const lengthOf = (fragments: Fragment[]) => fragments.reduce((sum, { text }) => sum + text.length, 0);

function rowsOf(fragments: Fragment[]): Row[] {
  const rows: Row[] = [];
  for (const fragment of fragments.toSorted((a, b) => a.baseline - b.baseline)) {
    const first = rows.at(-1)?.[0];
    if (first && fragment.baseline - first.baseline < 0.5 * Math.max(first.size, fragment.size))
      rows.at(-1)?.push(fragment);
    else rows.push([fragment]);
  }
  return rows.map((row) => row.sort((a, b) => a.left - b.left));
}

/** Cuts out the longest stretch of rows that a gutter runs through, and reads above it, each side, then below. */
function blocksOf(rows: Row[]): Row[][] {
  const columns = bestColumns(rows);
  if (!columns) return [rows];
  const { first, end, before, after } = columns;
  return [rows.slice(0, first), rowsOf(before), rowsOf(after), rows.slice(end)].flatMap(blocksOf);
}

function bestColumns(rows: Row[]) {
  let best: { first: number; end: number; before: Fragment[]; after: Fragment[]; score: number } | undefined;
  // A gutter ends where a long line starts.
  const starts = rows.flat().filter(({ text }) => text.length >= COLUMN_LINE_CHARACTERS);
  for (const edge of new Set(starts.map(({ left }) => Math.floor(left) - 1))) {
    const crosses = ({ left, right, size }: Fragment) => left < edge && right > edge + 1 - LEAST_GUTTER * size;
    for (let first = 0, end = 0; first < rows.length; first = ++end) {
      while (rows[end]?.some(crosses) === false) end++;
      const stretch = rows.slice(first, end).flat();
      const [before, after] = [stretch.filter(({ left }) => left < edge), stretch.filter(({ left }) => left >= edge)];
      const score = Math.min(proseIn(before), proseIn(after));
      if (score > (best?.score ?? 0)) best = { first, end, before, after, score };
    }
  }
  return best;
}

/** The characters in long lines, if those are most of the text; otherwise 0. */
function proseIn(fragments: Fragment[]): number {
  const lines = fragments.filter(({ text }) => text.length >= COLUMN_LINE_CHARACTERS);
  return lines.length >= COLUMN_LINES && lengthOf(lines) > 0.7 * lengthOf(fragments) ? lengthOf(lines) : 0;
}

function blockText(rows: Row[]): string {
  const lines = rows.map((row, index) => {
    const [own, above] = [row[0], rows[index - 1]?.[0]];
    const isApart = own && above && own.baseline - above.baseline > PARAGRAPH_STEP * Math.max(own.size, above.size);
    return `${isApart ? "\n" : ""}${rowText(row)}\n`;
  });
  return lines.join("");
}

function rowText(row: Row): string {
  const parts = row.map(({ text, left, size }, index) => {
    const before = row[index - 1];
    if (!before) return text;
    // Some programs make bold by drawing the same text twice.
    if (before.text === text && left - before.left < 0.2 * size) return "";
    return (left - before.right > 1.5 * size ? "\t" : " ") + text;
  });
  return parts.join("");
}
