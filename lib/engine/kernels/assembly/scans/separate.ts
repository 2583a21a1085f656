import { Bytes, Out, unset } from "../arrays";
import { brightnessOf } from "../pixels/channels";
import { inkMask } from "./ink-mask";
import { measureInkiness } from "./inkiness";
import { paperLayer } from "./paper";

/** From this resolution, pixels are compared with their second neighbours, since the first differ mostly by noise. */
const FINE_DPI = 250;
/** The width of the blur around a stroke, in inches. */
const FRINGE = 1.0 / 150;

/**
 * Fills in the mask, and returns the paper. The functions that it calls explain the arguments. One call does all, since
 * the planes in between are as large as the scan, and copying them out and in again took as long as making them.
 */
export function separateInk(
  scan: Bytes,
  scanWidth: i32,
  channels: i32,
  dpi: f64,
  side: i32,
  whites: Bytes,
  contrasts: Bytes,
  faintest: i32,
  doubt: f64,
  stencil: Out<Bytes>,
  stencilWidth: i32,
  view: Bytes,
  viewWidth: i32,
): Bytes {
  const brightness = brightnessOf(scan, channels);
  const inkiness = unset<u8>(brightness.length);
  measureInkiness(brightness, scanWidth, side, whites, contrasts, faintest, dpi >= FINE_DPI ? 2 : 1, inkiness);
  inkMask(inkiness, scanWidth, doubt, stencilWidth, stencil);
  return paperLayer(scan, inkiness, scanWidth, max(1, i32(Math.round(dpi * FRINGE))), view, viewWidth);
}
