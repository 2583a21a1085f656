// V8 discards the machine code that it compiled for a class once no instance is left, as happens between two tasks.
// The next task then runs slowly until the same code is compiled again. One blank instance prevents that.
import { createHash } from "node:crypto";
import { runEvents } from "./second-thread.ts";

const blanks = new Map<() => object, object>();

/** Call once, as the module of a class with hot methods loads. The instance must hold no user's data. */
export function keepCompiledFor(newBlank: () => object): void {
  blanks.set(newBlank, newBlank());
}

// V8 replaces a hidden class once one of its fields first holds a fraction. Only a new blank keeps the new one alive.
runEvents.on("ended", () => [...blanks.keys()].forEach(keepCompiledFor));

// The Buffers that native code such as sharp makes are a class of their own too.
keepCompiledFor(() => createHash("sha256").digest());
