import type { Services } from "./services.ts";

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
