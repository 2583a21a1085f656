import { EventEmitter } from "node:events";
import { type Reason, ServiceError } from "../contract/errors.ts";
import type { Settings } from "../contract/settings.ts";
import type { Ports } from "./ports.ts";

export interface Services extends Ports {
  settings: Settings;
  /** Emits a task's id when it ends in this process, which spares a held status call its next poll. */
  endings: EventEmitter;
}

/** One instance of the service. Make it once a process: it remembers secrets and recent readings. */
export function createServices(ports: Ports, settings: Settings): Services {
  const storage = <Port extends object>(port: Port) =>
    failingAs(port, "storage_unavailable", "Storage is unavailable. Try again shortly.");
  return {
    ...ports,
    records: storage(ports.records),
    files: storage(ports.files),
    queue: storage(ports.queue),
    keys: storage(ports.keys),
    scanner:
      ports.scanner &&
      failingAs(ports.scanner, "scanner_unavailable", "The malware scanner is unavailable. Try again shortly."),
    settings,
    endings: new EventEmitter().setMaxListeners(0),
  };
}

/** Something that each instance keeps in memory, made on first use. */
export function perInstance<T>(make: (services: Services) => T): (services: Services) => T {
  const made = new WeakMap<Services, T>();
  return (services) => {
    if (!made.has(services)) made.set(services, make(services));
    return made.get(services) as T;
  };
}

/** A reading that callers share until it is `lifetime` milliseconds old. A failure is not kept. */
export function remembered<T>(lifetime: number, read: (services: Services) => Promise<T>) {
  const memory = perInstance((): { reading?: Promise<T>; until: number } => ({ until: 0 }));
  return (services: Services): Promise<T> => {
    const kept = memory(services);
    if (!kept.reading || services.clock.now() >= kept.until) {
      kept.until = services.clock.now() + lifetime;
      kept.reading = read(services);
      kept.reading.catch(() => {
        kept.until = 0;
      });
    }
    return kept.reading;
  };
}

/** For a step whose failure must not fail its caller, because something else repairs it or little is lost. */
export async function bestEffort(step: string, services: Services, work: () => Promise<unknown>): Promise<void> {
  try {
    await work();
  } catch (error) {
    services.log.warn(`Could not ${step}`, { error });
  }
}

/** The same port, with whatever it rejects with turned into a 503 that keeps the cause for the log. */
function failingAs<Port extends object>(port: Port, reason: Reason, message: string): Port {
  const translate = (cause: unknown) => {
    throw cause instanceof ServiceError ? cause : new ServiceError(reason, message, { cause, retryAfterSeconds: 5 });
  };
  return new Proxy(port, {
    get(target, name) {
      const member = Reflect.get(target, name);
      if (typeof member !== "function") return member;
      return (...args: unknown[]) => {
        const answer = member.apply(target, args);
        return answer instanceof Promise ? answer.catch(translate) : answer;
      };
    },
  });
}
