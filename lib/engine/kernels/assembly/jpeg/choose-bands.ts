import { IntList, Ints, Words } from "../arrays";
import { ScanCoder } from "./scan-coder";
import { BandCoder } from "./write-scans";

/** The last frequencies at which a band may end. */
const BAND_ENDS: Ints = [2, 5, 9, 20, 63];
const MAX_SHIFT = 2;
/** Bands are chosen on about this many blocks. */
const BLOCKS_ESTIMATED = 1500;

/** A list of scans, linked backwards. `bits` is the total up to this one. */
class Plan {
  before: Plan | null = null;
  first: i32 = 0;
  last: i32 = 0;
  shift: i32 = 0;
  refines: bool = false;
  bits: f64 = 0;
}

/**
 * The scans that code a packed component in the fewest bits. Each is four numbers: its first and last frequency, its
 * lowest bit, and 1 if it refines earlier scans.
 */
export function bestBands(entries: Ints, starts: Words, shape: Ints): Ints {
  const planner = new Planner(entries, starts, shape);
  let best = planner.planAt(0);
  for (let shift = 1; shift <= MAX_SHIFT; shift++) {
    const plan = planner.planAt(shift);
    if (plan.bits >= best.bits) break;
    best = plan;
  }
  const bands = new IntList();
  list(best, bands);
  return bands.finish();
}

function list(plan: Plan, bands: IntList): void {
  const before = plan.before;
  if (!before) return;
  list(before, bands);
  bands.push(plan.first);
  bands.push(plan.last);
  bands.push(plan.shift);
  bands.push(i32(plan.refines));
}

class Planner {
  private readonly sink: ScanCoder;
  private readonly bands: BandCoder;
  private readonly rowStride: i32;

  constructor(entries: Ints, starts: Words, shape: Ints) {
    const sink = new ScanCoder();
    this.sink = sink;
    this.bands = new BandCoder(entries, starts, shape, sink);
    this.rowStride = i32(Math.ceil(f64(starts.length - 1) / BLOCKS_ESTIMATED));
  }

  planAt(shift: i32): Plan {
    // The cheapest plan up to each end so far.
    const plans = [new Plan()];
    for (let end = 0; end < BAND_ENDS.length; end++) {
      let best = this.extended(plans[0], 1, BAND_ENDS[end], shift, false);
      for (let earlier = 1; earlier <= end; earlier++) {
        const plan = this.extended(plans[earlier], plans[earlier].last + 1, BAND_ENDS[end], shift, false);
        if (plan.bits < best.bits) best = plan;
      }
      plans.push(best);
    }
    let plan = plans.pop();
    for (let bit = shift - 1; bit >= 0; bit--) plan = this.extended(plan, 1, 63, bit, true);
    return plan;
  }

  private extended(before: Plan, first: i32, last: i32, shift: i32, refines: bool): Plan {
    this.sink.clear();
    this.bands.code(first, last, shift, refines, this.rowStride);
    return { before, first, last, shift, refines, bits: before.bits + this.sink.estimatedBits(this.rowStride) };
  }
}
