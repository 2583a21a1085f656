import { Bytes, zeros } from "../arrays";
import { countSet, Plane, Regions } from "./plane";

/** In levels out of 255, across one cell. */
const FLAT = 10;
/** No picture with a greater share of photographs is a scan. */
export const MOST_PHOTOS = 0.5;

/**
 * Whether the picture shows marks on paper, and is no photograph. The more separate marks there are on flat paper, the
 * smaller a share of the ink they need to be.
 */
export function isScan(contrast: Plane, slopes: Bytes, photos: Bytes): bool {
  const onFlatPaper = zeros<u8>(photos.length);
  let ink = 0;
  for (let at = 0; at < photos.length; at++) {
    if (contrast.data[at] === 0 || photos[at]) continue;
    ink++;
    onFlatPaper[at] = u8(i32(slopes[at]) < FLAT);
  }
  let marks = 0;
  for (const regions = new Regions(contrast.holding(onFlatPaper)); regions.next(); ) marks++;
  const flatShare = f64(countSet(onFlatPaper)) / ink;
  const photoShare = f64(countSet(photos)) / photos.length;
  return (
    (marks >= 12 && flatShare >= 0.92 && photoShare <= 0.25) ||
    (marks >= 100 && flatShare >= 0.88 && photoShare <= MOST_PHOTOS) ||
    (marks >= 300 && flatShare >= 0.75 && photoShare === 0)
  );
}
