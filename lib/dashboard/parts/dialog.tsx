import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { Form } from "./form.tsx";

interface DialogProps {
  title: string;
  close(): void;
  children: ComponentChildren;
}

/** Open for as long as it is rendered. The browser traps the focus, and gives it back afterwards. */
export function Dialog({ title, close, children }: DialogProps) {
  const id = useId();
  const element = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = element.current;
    dialog?.showModal();
    return () => dialog?.close();
  }, []);
  return (
    <dialog ref={element} aria-labelledby={id} onCancel={close}>
      <h2 id={id}>{title}</h2>
      {children}
    </dialog>
  );
}

export function Confirmation({
  action,
  act,
  children,
  ...dialog
}: DialogProps & { action: string; act(): Promise<unknown> }) {
  return (
    <Dialog {...dialog}>
      <Form action={action} dangerous cancel={dialog.close} submit={() => act().then(dialog.close)}>
        <p>{children}</p>
      </Form>
    </Dialog>
  );
}
