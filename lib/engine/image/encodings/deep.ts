import { undecodable } from "../faults.ts";
import type { Metadata } from "../metadata/metadata.ts";
import { pngWith } from "../metadata/png.ts";
import type { Size } from "../picture.ts";
import { resized, type Source } from "../read/source.ts";
import { type Encoding, NO_DIAL } from "../search/encoding.ts";
import { sharp } from "../sharp.ts";
import { tiffResolution } from "./tiff.ts";

/** All 16 bits, which never pass through the engine's own 8-bit pixels. */
export function deepEncoding(source: Source, size: Size, format: "png" | "tiff", metadata: Metadata): Encoding {
  async function encode(): Promise<Buffer> {
    const pipeline = resized(await source.read({ ownColours: true }), source, size);
    const colourspace = (await pipeline.metadata()).channels < 3 ? "grey16" : "rgb16";
    const bare = pipeline
      .toColourspace(colourspace)
      .png({ adaptiveFiltering: true, compressionLevel: format === "png" ? 7 : 1 });
    const png = pngWith(await bare.toBuffer().catch(undecodable), metadata);
    if (format === "png") return png;
    const options = { compression: "deflate", predictor: "horizontal", ...tiffResolution(metadata) } as const;
    return sharp(png).keepMetadata().toColourspace(colourspace).tiff(options).toBuffer();
  }
  const trial = async () => ({ distortion: 0, sampleBytes: (await encode()).length });
  return { kind: "lossless", dial: NO_DIAL, trial, encode };
}
