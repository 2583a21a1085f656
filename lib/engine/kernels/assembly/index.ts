// The kernels that the engine can call. This folder is AssemblyScript: see "Kernels" in docs/architecture.md.
export { allocate, freeAll } from "./arrays";
export { deflateBlocks } from "./deflate/deflate";
export { huffmanLengths } from "./huffman-lengths";
export { bestBands } from "./jpeg/choose-bands";
export { bestStep, countLevels } from "./jpeg/choose-steps";
export { packBlocks, requantiseBlocks } from "./jpeg/trellis";
export { codeAcScan, codeDcScan } from "./jpeg/write-scans";
export { copyChannel, greenAndTint, invert, packRows, toBrightness, toOpaqueRgba, toYCbCr } from "./pixels/channels";
export { addBlockScores, averageSquares, largestSketchGap } from "./pixels/compare";
export { blurAcross, sumCells, toLab, windowLosses, worstPatch, writeLabTables } from "./pixels/distortion";
export { countMovedInSmooth, indexColours, largestSpotShift, lookUpColours } from "./pixels/palette";
export { filterRows } from "./pixels/png-filters";
export { surveyCells } from "./scans/cells";
export { composeLayers, inkLayer, paperLayer } from "./scans/colours";
export { findLostDots, findMovedSpots, growToMarks } from "./scans/faults";
export { inkMask, measureInkiness } from "./scans/ink-mask";
export { extremesWithin } from "./scans/morphology";
export { hasPhotoOnPage } from "./scans/photos";
