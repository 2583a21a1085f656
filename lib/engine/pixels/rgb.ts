// Conversions of 8-bit RGB samples, eight pixels at a time.
import { callable, itemwise } from "./call-kernel.ts";
import { bytes, type Code, ints, kernel, type Pointers, repeat, shorts, type Variable, vector } from "./simd.ts";

const PIXELS = 8;
const BAND_PIXELS = 16_384;
const COLOURS = ["red", "green", "blue"] as const;

type Colours = Record<(typeof COLOURS)[number], Variable>;

const { add, subtract, multiply, all } = shorts;

/** The 24 bytes are read as two vectors that overlap by eight. */
const loadColours = (rgb: Variable, colours: Colours): Code[] =>
  COLOURS.map((name, channel) => {
    const placeOf = (byte: number) => {
      const place = 3 * (byte >> 1) + channel;
      return place < 16 ? place : place + 8;
    };
    return colours[name].set(vector.and(vector.shuffle(vector.load(rgb), vector.load(rgb, 8), placeOf), all(255)));
  });

const storeBytes = (address: Variable, value: Code) => vector.store(address, 0, bytes.fromShorts(value));
const pointersOf = (rgb: Variable, ...planes: Variable[]): Pointers => [
  [rgb, 3 * PIXELS],
  ...planes.map((plane): Pointers[number] => [plane, PIXELS]),
];

/** JPEG's luma, with weights out of 256. */
const luma = ({ red, green, blue }: Colours) =>
  shorts.shiftRightUnsigned(
    add(multiply(red, all(77)), multiply(green, all(150)), multiply(blue, all(29)), all(128)),
    8,
  );

const chroma = (colour: Code, level: Code, weight: number) =>
  add(shorts.shiftRight(add(multiply(subtract(colour, level), all(weight)), all(128)), 8), all(128));

const toLuma = itemwise(
  () =>
    kernel(["count", "rgb", "to"], [...COLOURS], ({ count, rgb, to, ...colours }) => [
      repeat(count, pointersOf(rgb, to), [...loadColours(rgb, colours), storeBytes(to, luma(colours))]),
    ]),
  ["to"],
  PIXELS,
);

export function brightnessOfRgb(rgb: Uint8Array): Uint8Array {
  const to = new Uint8Array(rgb.length / 3);
  toLuma(to.length, { rgb, to });
  return to;
}

const toYCbCr = itemwise(
  () =>
    kernel(["count", "rgb", "y", "cb", "cr"], [...COLOURS, "level"], ({ count, rgb, y, cb, cr, level, ...colours }) => [
      repeat(count, pointersOf(rgb, y, cb, cr), [
        ...loadColours(rgb, colours),
        level.set(luma(colours)),
        storeBytes(y, level),
        storeBytes(cb, chroma(colours.blue, level, 144)),
        storeBytes(cr, chroma(colours.red, level, 183)),
      ]),
    ]),
  ["y", "cb", "cr"],
  PIXELS,
);

/** Three planes: Y, Cb and Cr. */
export function brightnessAndColour(rgb: Uint8Array): Uint8Array[] {
  const pixels = rgb.length / 3;
  const planes = { y: new Uint8Array(pixels), cb: new Uint8Array(pixels), cr: new Uint8Array(pixels) };
  toYCbCr(pixels, { rgb, ...planes });
  return Object.values(planes);
}

/** A pixel's tint is how far its red or its blue is from its green. */
const measureTints = callable(
  () =>
    kernel(
      ["count", "rgb", "to", "highests", "sums"],
      [...COLOURS, "tint", "highest", "sum"],
      ({ count, rgb, to, highests, sums, tint, highest, sum, ...colours }) => {
        const fromGreen = (colour: Code) => shorts.abs(subtract(colour, colours.green));
        return [
          repeat(count, pointersOf(rgb, to), [
            ...loadColours(rgb, colours),
            storeBytes(to, colours.green),
            tint.set(shorts.max(fromGreen(colours.red), fromGreen(colours.blue))),
            highest.set(shorts.max(highest, tint)),
            sum.set(ints.add(sum, ints.dot(tint, all(1)))),
          ]),
          vector.store(highests, 0, highest),
          vector.store(sums, 0, sum),
        ];
      },
    ),
  ["to", "highests", "sums"],
);

/** The green channel, unless some pixel's tint is above `most`, or the mean tint is above `mean`. */
export function greenIfGrey(rgb: Uint8Array, { most, mean }: { most: number; mean: number }): Buffer | undefined {
  const green = Buffer.allocUnsafe(rgb.length / 3);
  const [highests, sums] = [new Int16Array(8), new Int32Array(4)];
  let tint = 0;
  for (let first = 0; first < green.length; first += BAND_PIXELS) {
    const to = green.subarray(first, first + BAND_PIXELS);
    const band = rgb.subarray(3 * first, 3 * (first + to.length));
    measureTints({ count: Math.ceil(to.length / PIXELS), rgb: band, to, highests, sums });
    if (Math.max(...highests) > most) return undefined;
    for (const sum of sums) tint += sum;
  }
  return tint <= mean * green.length ? green : undefined;
}

const widening = (channels: 1 | 3) =>
  itemwise(
    () =>
      kernel(["count", "samples", "rgba"], [], ({ count, samples, rgba }) => {
        const placeOf = (byte: number) => channels * (byte >> 2) + (byte & 3) * (channels >> 1);
        const spread = vector.shuffle(vector.load(samples), vector.load(samples), placeOf);
        const alpha = shorts.of((lane) => (lane & 1 ? 0xff00 : 0));
        const pointers: Pointers = [
          [samples, 4 * channels],
          [rgba, 16],
        ];
        return [repeat(count, pointers, [vector.store(rgba, 0, vector.or(spread, alpha))])];
      }),
    ["rgba"],
    4,
  );
const [greyToRgba, rgbToRgba] = [widening(1), widening(3)];

/** Grey or RGB samples as RGBA. */
export function opaqueRgba(samples: Uint8Array, channels: number): Uint8Array {
  const rgba = new Uint8Array((4 * samples.length) / channels);
  (channels === 1 ? greyToRgba : rgbToRgba)(rgba.length / 4, { samples, rgba });
  return rgba;
}
