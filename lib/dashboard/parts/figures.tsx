import type { ComponentChildren } from "preact";

interface Figure {
  label: string;
  value: ComponentChildren;
  note?: string;
}

export const Figures = ({ figures }: { figures: Figure[] }) => (
  <dl class="figures card">
    {figures.map(({ label, value, note }) => (
      <div key={label}>
        <dt>{label}</dt>
        <dd>
          {value}
          {note && <small>{note}</small>}
        </dd>
      </div>
    ))}
  </dl>
);
