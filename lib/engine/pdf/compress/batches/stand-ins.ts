// Drawing every scan of a joined file again would take too long. So a picture that is byte-identical to a version that
// a batch has proved is replaced by a few placeholder marks, and the join compares everything else on the page.
import { type Bytes, sha256Of } from "../../../bytes.ts";
import type { NativePdfium } from "../../../programs/locate.ts";
import { ifReadable } from "../../file/faults.ts";
import { type Stream, streamsUnder } from "../../file/objects.ts";
import { readPdf } from "../../file/read.ts";
import { writePdf } from "../../file/write.ts";
import type { Page } from "../../pages/pages.ts";
import { Sketcher } from "../../pages/sketcher.ts";
import { removeEncryption } from "../../pages/unlock.ts";
import type { Drawer } from "../proof/input-sketches.ts";
import { fingerprinter, isPicture } from "./fingerprint.ts";

const CELLS = 8;
const MARKS = 12;

/** All versions of one picture. Two pictures that have a version in common become one family. */
interface Family {
  fingerprints: string[];
  isProved: boolean;
}

export class StandIns implements Drawer {
  /** The indices of the pages on which no real picture is left. */
  readonly barePages = new Set<number>();
  private readonly families = new Map<string, Family>();

  add(fingerprints: string[], isProved: boolean): void {
    const related = [...new Set(fingerprints.flatMap((each) => this.families.get(each) ?? []))];
    const family = {
      fingerprints: [...new Set([...related.flatMap((each) => each.fingerprints), ...fingerprints])],
      isProved: isProved && related.every((each) => each.isProved),
    };
    for (const each of family.fingerprints) this.families.set(each, family);
  }

  has(fingerprint = ""): boolean {
    return this.families.get(fingerprint)?.isProved === true;
  }

  showsPictures(index: number, pageCount: number): boolean {
    return !this.barePages.has(index) || isDrawnAsItIs(index, pageCount);
  }

  sketcherFor(pdf: Bytes, pages: Page[], native?: NativePdfium) {
    const real = new Sketcher(pdf, pages, native);
    const marked = new Sketcher(ifReadable(() => this.marked(pdf)) ?? pdf, pages, native);
    return {
      sketch: (index: number, pixels: number, deadline: number) =>
        (isDrawnAsItIs(index, pages.length) ? real : marked).sketch(index, pixels, deadline),
      stop() {
        real.stop();
        marked.stop();
      },
    };
  }

  private marked(pdf: Bytes): Bytes {
    const document = readPdf(pdf);
    const fingerprintOf = fingerprinter();
    const pictures = streamsUnder(document.trailer).filter(isPicture);
    const found = pictures.map((picture) => [picture, this.families.get(fingerprintOf(picture))] as const);
    for (const [picture, family] of found) if (family?.isProved) turnIntoMarks(picture, family);
    removeEncryption(document);
    return writePdf(document);
  }
}

/** The first, middle and last pages are drawn from the real file, without stand-ins. */
const isDrawnAsItIs = (index: number, pageCount: number) => [0, pageCount >> 1, pageCount - 1].includes(index);

/** Each family gets its own pattern of marks, so that a picture on the wrong page is detected. */
function turnIntoMarks(picture: Stream, { fingerprints }: Family): void {
  const cells = [...sha256Of(Buffer.from(fingerprints[0] ?? "")).subarray(0, MARKS)];
  const marks = cells.map((cell) => `${cell % CELLS} ${Math.floor(cell / CELLS) % CELLS} 1 1 re f`);
  const OC = picture.get("OC");
  picture.clear();
  picture.store(Buffer.from(`.5 g ${marks.join(" ")}`));
  picture.assign({ Subtype: "Form", OC, BBox: [0, 0, CELLS, CELLS], Matrix: [1 / CELLS, 0, 0, 1 / CELLS, 0, 0] });
}
