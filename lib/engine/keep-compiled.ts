// V8 discards the machine code that it compiled for a class once no instance is left, as happens between two tasks.
// The next task then runs slowly until the same code is compiled again. One blank instance prevents that.
import { createHash } from "node:crypto";

// To V8, the Buffers that native code such as sharp makes are a class of their own. A digest keeps that class alive.
const blanks: object[] = [createHash("sha256").digest()];

/** Call once, as the module of a class with hot methods loads. The instance must hold no user's data. */
export function keepCompiledFor(blank: object): void {
  blanks.push(blank);
}
