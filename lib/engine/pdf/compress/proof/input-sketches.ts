import type { Bytes } from "../../../bytes.ts";
import type { NativePdfium } from "../../../programs/locate.ts";
import type { OpenPdf } from "../../pages/open.ts";
import type { Page } from "../../pages/pages.ts";
import type { Sketch } from "../../pages/sketch.ts";
import { PIXELS, Sketcher } from "../../pages/sketcher.ts";

type PageSketcher = Pick<Sketcher, "sketch" | "stop">;

/** How the input and each candidate are drawn. */
export interface Drawer {
  sketcherFor(pdf: Bytes, pages: Page[], native?: NativePdfium): PageSketcher;
  /** False if this page is drawn with stand-ins for its pictures. */
  showsPictures(index: number, pageCount: number): boolean;
}

const AS_THEY_ARE: Drawer = { sketcherFor: (...given) => new Sketcher(...given), showsPictures: () => true };

/** The input's pages as PDFium draws them. Each is drawn once, however many candidates it is compared with. */
export class InputSketches {
  /** For the coarse sketches. */
  readonly deadline: number;
  readonly drawer: Drawer;
  private readonly native: NativePdfium | undefined;
  private readonly pages: Page[];
  private readonly sketcher: PageSketcher;
  private readonly known = new Map<string, Promise<Sketch | undefined>>();

  constructor({ source, pages }: OpenPdf, deadline: number, native?: NativePdfium, drawer = AS_THEY_ARE) {
    this.drawer = drawer;
    this.native = native;
    this.pages = pages;
    this.sketcher = this.sketcherFor(source);
    this.deadline = deadline;
  }

  /** Draws another version of the document in the same way. */
  sketcherFor(pdf: Bytes): PageSketcher {
    return this.drawer.sketcherFor(pdf, this.pages, this.native);
  }

  coarse(index: number): Promise<Sketch | undefined> {
    return this.sketch(index, PIXELS.coarse, this.deadline);
  }

  fine(index: number, deadline: number): Promise<Sketch | undefined> {
    return this.sketch(index, PIXELS.fine, deadline);
  }

  private sketch(index: number, pixels: number, deadline: number): Promise<Sketch | undefined> {
    const key = `${index} ${pixels}`;
    const sketch = this.known.get(key) ?? this.sketcher.sketch(index, pixels, deadline);
    this.known.set(key, sketch);
    return sketch;
  }
}
