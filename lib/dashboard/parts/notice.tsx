import { CircleAlert, CircleCheck, Info, TriangleAlert } from "lucide-preact";
import type { ComponentChildren } from "preact";

const ICONS = { good: CircleCheck, bad: CircleAlert, warn: TriangleAlert, plain: Info };

export type Tone = keyof typeof ICONS;

export function Notice({ tone, children }: { tone: Tone; children: ComponentChildren }) {
  const Icon = ICONS[tone];
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      <Icon />
      <div>{children}</div>
    </div>
  );
}

export const Badge = ({ tone, children }: { tone: Tone; children: ComponentChildren }) => (
  <span class={`badge ${tone}`}>{children}</span>
);
