import { hasPhotoOnPage } from "../../../kernels/compiled.ts";
import { scaled } from "../../../pixels/picture.ts";
import { decodeJpeg } from "../images/load.ts";
import { isSameSize, type Raster, resized } from "../images/raster.ts";
import { VIEWING_DPI } from "../images/similarity.ts";
import { type Cells, cellsOf, withoutInk } from "./cells.ts";
import { composed, inkOf } from "./colours.ts";
import { type Dot, lostDots, withDots } from "./faint-dots.ts";
import { faultsIn, marksUnder } from "./faults.ts";
import { layerJpeg } from "./layer-jpeg.ts";
import type { Layers } from "./layers.ts";
import { countSet } from "./plane.ts";
import { separated } from "./separate.ts";
import { type LayerSettings, layerSettingsAt } from "./settings.ts";
import { codedMask, coverOf } from "./stencil.ts";

/** Layering is abandoned if more than this share of the page must move from the mask to the paper. */
const MOST_MOVED_TO_PAPER = 0.2;
const MOST_RETRIES = 3;
/** On each retry, a lost dot is drawn into the paper this many times deeper, since JPEG encoding weakens it. */
const DOT_EMPHASES = [1.3, 2];
const NEAR_MULTIPLE = 0.15;

/** A scan, and what every attempt to split it shares. */
interface Subject {
  scan: Raster;
  dpi: number;
  /** The scan as on an ordinary screen, which is where it is measured. */
  view: Raster;
  settings: LayerSettings;
}

export interface Split {
  layers: Layers;
  view: Subject["view"];
}

/** A grey or RGB picture as layers. Undefined if it is no scan, or if any part of it would not be kept faithfully. */
export async function splitScan(scan: Raster, dpi: number, level: number): Promise<Split | undefined> {
  const survey = cellsOf(scan, dpi);
  if (!survey) return undefined;
  const view = await resized(scan, scaled(scan, Math.min(1, VIEWING_DPI / dpi)));
  const settings = layerSettingsAt(level);
  const subject = { scan, dpi, view, settings };
  const cells = withoutInk(survey, survey.photos);

  const showsPhoto = hasPhotoOnPage(survey.photos.data, survey.photos.width);
  let attempt = await split(subject, cells, showsPhoto ? settings.finePaperDpi : settings.paperDpi);
  // Move the marks that the mask reproduced badly into the paper layer, and retry with finer paper.
  for (let retries = 0, faults = attempt.faults; attempt.faults.length > 0; retries++) {
    const moved = marksUnder(faults, view, cells.contrast);
    if (retries === MOST_RETRIES || countSet(moved) > MOST_MOVED_TO_PAPER * moved.data.length) return undefined;
    attempt = await split(subject, withoutInk(cells, moved), settings.finePaperDpi);
    faults = [...faults, ...attempt.faults];
  }
  const { mask, paper, ink } = attempt;
  return { layers: { mask: await codedMask(mask), paper, ink, channels: scan.channels }, view };
}

/** Rounds the scale to a whole number if that is close, or if a fraction would cause moiré with a halftone. */
function maskScale(wanted: number, { hasHalftone }: Cells): number {
  const whole = Math.ceil(wanted * (1 - NEAR_MULTIPLE));
  return hasHalftone || whole <= wanted * (1 + NEAR_MULTIPLE) ? whole : wanted;
}

async function split({ scan, dpi, view, settings }: Subject, cells: Cells, paperDpi: number) {
  const sizeAt = (wanted: number) => scaled(scan, wanted / dpi);
  const maskSize = scaled(scan, maskScale(settings.maskDpi / dpi, cells));
  const paperSize = sizeAt(Math.min(dpi, paperDpi));
  const coarse = isSameSize(paperSize, view) ? view : await resized(scan, paperSize);
  const { mask, barePaper } = separated(scan, cells, { dpi, doubt: settings.doubt, maskSize, coarse });
  // Finer pixels average each other's errors out, so they can take larger steps.
  const paperStep = settings.paperStep * Math.max(1, Math.min(dpi, paperDpi) / settings.paperDpi);

  const paperWith = async (dots: Dot[]) => {
    const coded = await layerJpeg("paper", withDots(barePaper, dots, view), paperStep);
    return { coded, shown: await decodeJpeg(coded.data, view, scan.channels) };
  };
  let [paper, cover] = await Promise.all([paperWith([]), coverOf(mask, view)]);
  const colours = inkOf(view, paper.shown, cover, sizeAt(settings.inkDpi), settings.inkTolerance);
  const ink = await layerJpeg("ink", colours, settings.inkStep);
  const shownInk = await decodeJpeg(ink.data, ink, scan.channels);

  let shown = composed(paper.shown, shownInk, cover);
  let lost = lostDots(shown, view, cover, cells.faintest);
  const dots: Dot[] = [];
  // The dots lie beside the ink, so its colours need not change with them.
  for (const emphasis of DOT_EMPHASES) {
    if (lost.length === 0) break;
    for (const dot of lost) dots.push({ ...dot, depth: emphasis * dot.depth });
    paper = await paperWith(dots);
    shown = composed(paper.shown, shownInk, cover);
    lost = lostDots(shown, view, cover, cells.faintest);
  }
  return { mask, paper: paper.coded, ink, faults: [...faultsIn(shown, view, cover, settings), ...lost] };
}
