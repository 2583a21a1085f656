import { crc32 } from "node:zlib";
import { keepCompiledFor } from "../../keep-compiled.ts";
import type { Dict, Value } from "../file/objects.ts";
import { describeFont, distinct } from "./reading.ts";
import type { Survey } from "./survey.ts";

/** Whether the font has an Identity CMap, so that every two bytes of its text are a CID. */
export const hasIdentityCodes = (font: Dict) => font.name("Encoding")?.startsWith("Identity-") === true;

/** What a font's name stands for. */
export interface FontChoice {
  /** Several, if viewers may differ on it. */
  fonts: Dict[];
  /** Those of `fonts` whose glyphs are content themselves. */
  type3: Dict[];
  /** A checksum of the descriptions of `fonts`. */
  trace: number;
  tallies: Tally[];
}

interface Tally {
  use: { codes: Set<number>; size: number };
  description: string;
  isWide: boolean;
  /** The last code shown for each low byte. Checking it is much faster than adding to the Set again. */
  recent: Int32Array;
}

export const NO_FONT: FontChoice = { fonts: [], type3: [], trace: 0, tallies: [] };

/** Fills in `Survey.fonts`. */
export class FontSurvey {
  readonly uses: Survey["fonts"] = new Map();
  private readonly tallies = new Map<Dict, Tally>();

  choiceOf(fonts: Dict[], page: number): FontChoice {
    const tallies = fonts.map((font) => this.tallies.get(font) ?? this.newTally(font, page));
    const trace = crc32(distinct(tallies.map(({ description }) => description))) | 0;
    return { fonts, type3: fonts.filter((font) => font.name("Subtype") === "Type3"), trace, tallies };
  }

  /** Notes the strings among `items`, drawn at `size` points. True if any code is new to its font. */
  show({ tallies }: FontChoice, items: Value[], size: number): boolean {
    let hasNewCode = false;
    for (const { use, isWide, recent } of tallies) {
      use.size = Math.max(use.size, size);
      const known = use.codes.size;
      for (const text of items) {
        if (!(text instanceof Buffer)) continue;
        for (let at = 0; at < text.length; at += isWide ? 2 : 1) {
          const code = isWide ? (text[at] ?? 0) * 256 + (text[at + 1] ?? 0) : (text[at] ?? 0);
          if (recent[code & 255] !== code) use.codes.add(code);
          recent[code & 255] = code;
        }
      }
      hasNewCode ||= use.codes.size > known;
    }
    return hasNewCode;
  }

  private newTally(font: Dict, page: number): Tally {
    const use = { codes: new Set<number>(), size: 0, page };
    const recent = new Int32Array(256).fill(-1);
    const tally = { use, description: describeFont(font), isWide: hasIdentityCodes(font), recent };
    this.uses.set(font, use);
    this.tallies.set(font, tally);
    return tally;
  }
}

keepCompiledFor(() => new FontSurvey());
