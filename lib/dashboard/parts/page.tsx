import type { ComponentChildren } from "preact";
import { useEffect, useId, useRef } from "preact/hooks";

let isFirstPage = true;

/** Names the tab, and takes the focus after a move, as a page load would: that is how a screen reader learns of it. */
export function Title({ children, tab = children }: { children: string; tab?: string }) {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    document.title = `${tab} · Filemill`;
  }, [tab]);
  useEffect(() => {
    if (!isFirstPage && !document.querySelector("dialog[open], main :focus")) {
      scrollTo(0, 0);
      heading.current?.focus({ preventScroll: true });
    }
    isFirstPage = false;
  }, []);
  return (
    <h1 ref={heading} tabIndex={-1}>
      {children}
    </h1>
  );
}

interface Headed {
  title: string;
  lead?: ComponentChildren;
  actions?: ComponentChildren;
  children: ComponentChildren;
}

export const Page = ({ title, lead, actions, children }: Headed) => (
  <div class="page">
    <div class="heading">
      <div>
        <Title>{title}</Title>
        {lead && <p>{lead}</p>}
      </div>
      {actions && <div class="actions">{actions}</div>}
    </div>
    {children}
  </div>
);

export function Section({ title, lead, actions, children }: Headed) {
  const id = useId();
  return (
    <section class="section" aria-labelledby={id}>
      <div class="heading">
        <div>
          <h2 id={id}>{title}</h2>
          {lead && <p>{lead}</p>}
        </div>
        {actions && <div class="actions">{actions}</div>}
      </div>
      {children}
    </section>
  );
}
