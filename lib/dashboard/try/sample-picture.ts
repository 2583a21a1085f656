const [WIDTH, HEIGHT] = [1800, 1200];
const SKY = ["#16295a", "#52498f", "#cf6f8b", "#ffb07a", "#ffdfa0"];
const RIDGES = ["#c9819a", "#96658f", "#634c80", "#393766", "#1b2244", "#0c1226"];

type Pen = OffscreenCanvasRenderingContext2D;

/** Hills at dusk, drawn here so that the page has a file to offer without downloading one. */
export async function samplePicture(): Promise<File> {
  const canvas = new OffscreenCanvas(WIDTH, HEIGHT);
  const pen = canvas.getContext("2d", { willReadFrequently: true }) as Pen;
  let seed = 11;
  const random = () => {
    seed = (seed * 16_807) % 2_147_483_647;
    return seed / 2_147_483_647;
  };

  fill(pen, pen.createLinearGradient(0, 0, 0, HEIGHT * 0.58), SKY);
  fill(pen, pen.createRadialGradient(1220, 500, 62, 1220, 500, 520), ["#fff3cf99", "#ffc9902a", "#ffb07a00"]);
  fill(pen, pen.createRadialGradient(1220, 500, 62, 1220, 500, 66), ["#fffbe9", "#fffbe900"]);
  for (const [depth, colour] of RIDGES.entries()) drawRidge(pen, depth, colour, random);
  addGrain(pen, random);

  const blob = await canvas.convertToBlob({ type: "image/jpeg", quality: 0.98 });
  return new File([blob], "hills-at-dusk.jpg", { type: blob.type });
}

function fill(pen: Pen, gradient: CanvasGradient, colours: string[], shape?: Path2D): void {
  for (const [index, colour] of colours.entries()) gradient.addColorStop(index / (colours.length - 1), colour);
  pen.fillStyle = gradient;
  if (shape) pen.fill(shape);
  else pen.fillRect(0, 0, WIDTH, HEIGHT);
}

function drawRidge(pen: Pen, depth: number, colour: string, random: () => number): void {
  const base = 590 + depth * 104;
  const waves = Array.from({ length: 7 }, (_, octave) => ({ length: 260 / 2.1 ** octave, shift: random() * 7 }));
  const heightAt = (x: number) =>
    waves.reduce((y, { length, shift }) => y + Math.sin(x / length + shift) * length * (0.2 - depth * 0.015), base);
  const ridge = new Path2D(`M0 ${HEIGHT}`);
  for (let x = 0; x <= WIDTH; x += 2) ridge.lineTo(x, heightAt(x));
  ridge.lineTo(WIDTH, HEIGHT);
  fill(pen, pen.createLinearGradient(0, base - 40, 0, base + 420), [colour, RIDGES[depth - 2] ?? "#ffc49a"], ridge);

  pen.fillStyle = colour;
  for (let x = 0; depth > 2 && x < WIDTH; x += 4 + random() ** 3 * depth * 16) {
    drawFir(pen, x, heightAt(x) + 8, (depth - 2) ** 1.4 * (16 + random() * 20));
  }
}

function drawFir(pen: Pen, x: number, ground: number, height: number): void {
  for (let tier = 1; tier <= 7; tier++) {
    const [y, reach] = [ground - height * (1 - tier / 7), height * 0.032 * (tier + 0.6)];
    pen.fill(new Path2D(`M${x} ${y - height * 0.3}L${x + reach} ${y}H${x - reach}z`));
  }
}

/** As a camera's sensor leaves it. */
function addGrain(pen: Pen, random: () => number): void {
  const image = pen.getImageData(0, 0, WIDTH, HEIGHT);
  for (let at = 0; at < image.data.length; at++) {
    if (at % 4 < 3) image.data[at] = (image.data[at] ?? 0) + (random() - 0.5) * 9;
  }
  pen.putImageData(image, 0, 0);
}
