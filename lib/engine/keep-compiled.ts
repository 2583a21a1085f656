// V8 discards the machine code that it compiled for a class once no instance is left, as happens between two tasks.
// The next task then runs slowly until the same code is compiled again. One blank instance prevents that.
import { createHash } from "node:crypto";

// Native code, such as sharp, makes Buffers that V8 counts as a class of their own. A digest is such a Buffer.
const blanks: object[] = [createHash("sha256").digest()];

/** Call once, as the module of a class with hot methods loads. The instance must hold no user's data. */
export function keepCompiledFor(blank: object): void {
  blanks.push(blank);
}
