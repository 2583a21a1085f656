import type { ComponentChildren } from "preact";

export interface Column<Row> {
  label: string;
  cell(row: Row): ComponentChildren;
  kind?: "number" | "buttons";
}

interface TableProps<Row> {
  label: string;
  columns: Column<Row>[];
  rows: Row[];
  keyOf(row: Row): string;
}

/** On a phone each row becomes a card, headed by its first cell, with `data-label` for the other cells' names. */
export const Table = <Row,>({ label, columns, rows, keyOf }: TableProps<Row>) => (
  <table class="table" aria-label={label}>
    <thead>
      <tr>
        {columns.map(({ label, kind }) => (
          <th key={label} scope="col" class={kind}>
            <span class={kind === "buttons" ? "unseen" : undefined}>{label}</span>
          </th>
        ))}
      </tr>
    </thead>
    <tbody>
      {rows.map((row) => (
        <tr key={keyOf(row)}>
          {columns.map(({ label, kind, cell }) => (
            <td key={label} class={kind} data-label={label}>
              {cell(row)}
            </td>
          ))}
        </tr>
      ))}
    </tbody>
  </table>
);

export const Time = ({ at, as }: { at: string; as(time: string): string }) => (
  <time dateTime={at} title={new Date(at).toLocaleString()}>
    {as(at)}
  </time>
);

export const NOTHING = <span class="muted">–</span>;
