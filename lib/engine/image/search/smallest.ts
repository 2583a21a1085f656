import { AIMS, type Encoded, type Encoding, type Pace, type Trial, WORST_REGION_SLACK } from "./encoding.ts";

const MAX_TRIALS = 6;
/** A trial this near the aim ends the search. */
const NEAR_ENOUGH = 0.94;
/** An encoding whose sample is this much larger than the best one's is not tried on the whole picture. */
const CONTENDING = 1.3;
/** Dictionary coders find more repeats in the whole picture than in its sample, and pay nothing for blank parts. */
const REPEAT_DISCOUNT = 0.7;
const MAX_REDOS = 2;

interface Contender extends Trial {
  encoding: Encoding;
}

/** Each encoding that may well be the smallest within the aim, smallest first. If none meets it, the nearest. */
export async function smallestWithin(encodings: Encoding[], aim: number, pace: Pace): Promise<Encoded[]> {
  const { deadline, hurried } = pace;
  const [only] = encodings;
  if (only && encodings.length === 1 && only.dial.lowest === only.dial.highest) {
    return [{ encoding: only, setting: only.dial.lowest, bytes: await only.encode(only.dial.lowest) }];
  }
  const tried = await Promise.all(
    encodings.map(async (encoding) => ({ encoding, ...(await lowestSetting(encoding, aim, deadline)) })),
  );
  const nearest = Math.max(aim, Math.min(...tried.map(({ distortion }) => distortion)));
  const estimate = ({ encoding, sampleBytes }: Contender) =>
    sampleBytes * (encoding.kind === "lossy" ? 1 : REPEAT_DISCOUNT);
  const ranked = tried.filter(({ distortion }) => distortion <= nearest).sort((a, b) => estimate(a) - estimate(b));
  const best = ranked[0]!;
  // Between two of one kind, the sample is a fair judge.
  const rival = ranked.find(({ encoding }) => encoding.kind !== best.encoding.kind);
  const isClose = rival && !hurried && Date.now() < deadline && estimate(rival) <= CONTENDING * estimate(best);
  const contenders = isClose ? [best, rival] : [best];
  const results = await Promise.all(contenders.map((each) => encodeChecked(each, aim, deadline)));
  const sound = results.filter((result) => result.isSound).sort((a, b) => a.bytes.length - b.bytes.length);
  if (sound.length > 0) return sound;
  const others = ranked.filter((each) => !contenders.includes(each)).map(({ encoding }) => encoding);
  return others.length > 0 && Date.now() < deadline ? smallestWithin(others, aim, pace) : results;
}

/** Encodes the whole picture, and again more finely if some part came out much worse than the sample. */
async function encodeChecked(contender: Contender, aim: number, deadline: number) {
  const { encoding } = contender;
  const { highest, stepsPerDoubling } = encoding.dial;
  let { setting } = contender;
  for (let redos = 0; ; redos++) {
    const began = Date.now();
    const bytes = await encoding.encode(setting);
    const hasTime = 2 * Date.now() - began < deadline;
    const worst = (hasTime && (await encoding.worstRegion?.(bytes, setting))) || 0;
    const excess = worst / (aim * WORST_REGION_SLACK);
    if (excess <= 1 || setting === highest || redos === MAX_REDOS)
      return { encoding, setting, bytes, isSound: excess <= 1 };
    setting = Math.min(highest, setting + Math.ceil(stepsPerDoubling * Math.log2(excess * 1.08) * (1 + redos)));
  }
}

/** The lowest setting found to meet the aim on the sample, or else the highest there is. */
export async function lowestSetting(encoding: Encoding, aim: number, deadline: number): Promise<Trial> {
  const { lowest, highest, usual, stepsPerDoubling } = encoding.dial;
  const doublingsOver = ({ distortion }: Trial) => Math.log2(Math.max(distortion, aim / 8) / aim);
  let meets: Trial | undefined;
  let misses: Trial | undefined;
  let guess = usual + stepsPerDoubling * Math.log2(AIMS.balanced / aim);
  for (let count = 1; ; count++) {
    const [from, to] = [(misses?.setting ?? lowest - 1) + 1, (meets?.setting ?? highest + 1) - 1];
    const isOver = count > MAX_TRIALS || Date.now() > deadline;
    if (meets && (from > to || isOver || meets.distortion >= NEAR_ENOUGH * aim)) return meets;
    if (misses && from > to) return misses;
    const setting = count > MAX_TRIALS ? to : Math.max(from, Math.min(to, Math.ceil(guess)));
    const trial = { setting, ...(await encoding.trial(setting)) };
    if (trial.distortion <= aim) meets = trial;
    else misses = trial;
    if (meets && misses) {
      const share = doublingsOver(misses) / (doublingsOver(misses) - doublingsOver(meets));
      guess = misses.setting + Math.max(0.2, Math.min(0.8, share)) * (meets.setting - misses.setting);
    } else {
      // Longer strides each time, since the curve may be much flatter than usual.
      guess = setting + stepsPerDoubling * (doublingsOver(trial) + 0.03) * count;
    }
  }
}
