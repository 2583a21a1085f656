import { addressOf, Bytes, cut, Doubles, Floats, Ints, unset, Words, zeros } from "../arrays";
import { colourAt, pointOf } from "./colour-space";
import { NearestEntry } from "./nearest";

const AXES = 4;
/** A colour's weight is its pixel count to this power, so that a small red icon is not lost to a large grey page. */
const COUNT_POWER: f32 = 0.6;
const REFINEMENTS = 3;
/** Opaque, clear and translucent colours never share an entry. */
const OPACITY_GROUPS = 3;

/** Some of the colours: a range of `Clustering.members`. */
class Cluster {
  from: i32 = 0;
  to: i32 = 0;
  centre: Doubles = unset<f64>(AXES);
  /** The axis of widest spread, and the weighted squared error along it. */
  axis: i32 = 0;
  spread: f64 = 0;
}

/** Up to `size` entries for a histogram of more colours than that: splitting by variance, then k-means. */
export function choosePalette(colours: Words, counts: Words, size: i32): Ints {
  const clustering = new Clustering(colours, counts);
  let clusters = clustering.byOpacity();
  while (clusters.length < size) {
    let widest = 0;
    for (let at = 1; at < clusters.length; at++) if (clusters[at].spread > clusters[widest].spread) widest = at;
    const halves = clustering.halvesOf(clusters[widest]);
    if (halves.length < 2) break;
    clusters[widest] = halves[0];
    clusters.push(halves[1]);
  }
  for (let round = 0; round < REFINEMENTS; round++) clusters = clustering.around(clustering.paletteOf(clusters));
  return changetype<Ints>(clustering.paletteOf(clusters));
}

class Clustering {
  private readonly colours: Words;
  private readonly counts: Words;
  private readonly points: Floats;
  private readonly weights: Floats;
  /** The colours' numbers, with each cluster's side by side. */
  private readonly members: Ints;
  /** For each place in `members`, the group that `regroup` is to put it in. */
  private readonly groups: Bytes;
  private readonly sorted: Ints;

  constructor(colours: Words, counts: Words) {
    const count = colours.length;
    this.colours = colours;
    this.counts = counts;
    this.points = unset<f32>(AXES * count);
    this.weights = unset<f32>(count);
    this.members = unset<i32>(count);
    this.groups = unset<u8>(count);
    this.sorted = unset<i32>(count);
    for (let member = 0; member < count; member++) {
      v128.store(addressOf(this.points, AXES * member), pointOf(colours[member]));
      this.weights[member] = counts[member] === 1 ? 1 : Mathf.pow(f32(counts[member]), COUNT_POWER);
      this.members[member] = member;
    }
  }

  byOpacity(): Cluster[] {
    for (let at = 0; at < this.members.length; at++)
      this.groups[at] = u8(((this.colours[this.members[at]] >>> 24) + 253) / 254);
    return this.regroup(0, this.members.length, OPACITY_GROUPS);
  }

  halvesOf(cluster: Cluster): Cluster[] {
    if (cluster.spread <= 0) return [];
    const middle = cluster.centre[cluster.axis];
    for (let at = cluster.from; at < cluster.to; at++)
      this.groups[at] = u8(this.points[AXES * this.members[at] + cluster.axis] > middle);
    return this.regroup(cluster.from, cluster.to, 2);
  }

  around(palette: Words): Cluster[] {
    const entries = new NearestEntry(palette);
    for (let at = 0; at < this.members.length; at++) this.groups[at] = u8(entries.to(this.pointAt(at)));
    return this.regroup(0, this.members.length, palette.length);
  }

  /** No entry comes twice. */
  paletteOf(clusters: Cluster[]): Words {
    const palette = unset<u32>(clusters.length);
    let length = 0;
    for (let at = 0; at < clusters.length; at++) {
      palette[length] = this.colourOf(clusters[at]);
      if (palette.indexOf(palette[length]) === length) length++;
    }
    return cut(palette, length);
  }

  /** A colour that dominates its cluster, such as a background or a fill, is kept exactly rather than averaged. */
  private colourOf(cluster: Cluster): u32 {
    const counts = this.counts;
    let commonest = this.members[cluster.from];
    let pixels = 0.0;
    for (let at = cluster.from; at < cluster.to; at++) {
      const member = this.members[at];
      pixels += counts[member];
      if (counts[member] > counts[commonest]) commonest = member;
    }
    const centre = cluster.centre;
    const dominates = f64(counts[commonest]) > 0.4 * pixels;
    return dominates ? this.colours[commonest] : colourAt(centre[0], centre[1], centre[2], centre[3]);
  }

  /** Sorts a range of members by their groups, and makes a cluster of each group that has any. */
  private regroup(from: i32, to: i32, groupCount: i32): Cluster[] {
    const ends = zeros<i32>(groupCount + 1);
    ends[0] = from;
    for (let at = from; at < to; at++) ends[i32(this.groups[at]) + 1]++;
    for (let group = 1; group < groupCount; group++) ends[group] += ends[group - 1];
    for (let at = from; at < to; at++) this.sorted[ends[this.groups[at]]++] = this.members[at];
    memory.copy(addressOf(this.members, from), addressOf(this.sorted, from), 4 * (to - from));
    const clusters: Cluster[] = [];
    for (let group = 0, start = from; group < groupCount; start = ends[group++])
      if (ends[group] > start) clusters.push(this.clusterOf(start, ends[group]));
    return clusters;
  }

  private clusterOf(from: i32, to: i32): Cluster {
    const cluster = new Cluster();
    cluster.from = from;
    cluster.to = to;
    const spreads = unset<f64>(AXES);
    for (let axis = 0; axis < AXES; axis += 2) {
      let total = f64x2.splat(0);
      let sums = total;
      let squares = total;
      for (let at = from; at < to; at++) {
        const member = this.members[at];
        const weight = f64x2.splat(this.weights[member]);
        const values = f64x2.promote_low_f32x4(v128.load64_zero(addressOf(this.points, AXES * member + axis)));
        const weighted = f64x2.mul(weight, values);
        total = f64x2.add(total, weight);
        sums = f64x2.add(sums, weighted);
        squares = f64x2.add(squares, f64x2.mul(weighted, values));
      }
      const means = f64x2.div(sums, total);
      v128.store(addressOf(cluster.centre, axis), means);
      v128.store(addressOf(spreads, axis), f64x2.sub(squares, f64x2.mul(sums, means)));
    }
    for (let axis = 1; axis < AXES; axis++) if (spreads[axis] > spreads[cluster.axis]) cluster.axis = axis;
    cluster.spread = to - from > 1 ? spreads[cluster.axis] : 0;
    return cluster;
  }

  private pointAt(at: i32): v128 {
    return v128.load(addressOf(this.points, AXES * this.members[at]));
  }
}
