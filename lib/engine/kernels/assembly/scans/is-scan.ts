import { Bytes, Doubles, Ints, zeros } from "../arrays";
import { countSet, Plane, Regions } from "./plane";

/** In levels out of 255, across one cell. */
const FLAT = 10;
/** No picture with a greater share of photographs is a scan. */
export const MOST_PHOTOS = 0.5;
/**
 * A picture is a scan if it meets any column: at least this many separate marks on flat paper, which make up at least
 * this share of its ink, and photographs on at most this share of the page.
 */
const LEAST_MARKS: Ints = [12, 100, 300];
const LEAST_FLAT_SHARE: Doubles = [0.92, 0.88, 0.75];
const MOST_PHOTO_SHARE: Doubles = [0.25, MOST_PHOTOS, 0];

/** Whether the picture shows marks on paper, and is no photograph. */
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
  for (let sign = 0; sign < LEAST_MARKS.length; sign++) {
    if (marks >= LEAST_MARKS[sign] && flatShare >= LEAST_FLAT_SHARE[sign] && photoShare <= MOST_PHOTO_SHARE[sign])
      return true;
  }
  return false;
}
