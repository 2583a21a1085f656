// Slides repeat their template on every page, and a slide that builds up repeats the one before. Deflate cannot see
// across pages. But a page's content may be a list of streams, so a long passage can be one stream that many pages list.
import { crc32, deflateSync } from "node:zlib";
import { sha256Of } from "../../../bytes.ts";

/** About one place in this many, where a cut is allowed, ends a chunk. */
const CUTS_PER_CHUNK = 4;
const HASHED_BYTES = 32;
const LEAST_CHUNK_BYTES = 200;
const LEAST_PASSAGE_BYTES = 1000;
/** About what another stream costs: its object, its Huffman tables, and the matches lost at its start. */
const STREAM_COST = 250;

/** A content stream, and the offsets at which it may be cut. */
export interface Content {
  bytes: Buffer;
  cuts: number[];
}

/** A stretch of content that is cut by what it holds, so that equal passages give equal chunks wherever they stand. */
interface Chunk {
  /** The one chunk that always follows this one, or null if several do. Likewise `previous`. */
  next?: Chunk | null;
  previous?: Chunk | null;
  pages: number;
  lastPage: number;
  /** For the first chunk of a passage: whether sharing the passage pays. */
  isWorthSharing?: boolean;
}

interface Piece {
  chunk: Chunk;
  start: number;
  end: number;
}

/** Finds the passages that some pages share. */
export class SharedContent {
  /** A forecast: true once a page has repeated a passage that is worth sharing. */
  mayBeCut = false;
  private readonly chunks = new Map<string, Chunk>();
  private readonly pages: { bytes: Buffer; pieces: Piece[] }[] = [];

  add(content: Content): void {
    const { bytes } = content;
    const pieces = piecesOf(content, this.pages.length, this.chunks);
    this.pages.push({ bytes, pieces });
    const pays = ({ chunk, start, end }: Piece) => isWorthSharing(bytes.subarray(start, end), chunk.pages);
    this.mayBeCut ||= passagesOf(pieces).some(pays);
  }

  /** Each page's content in parts. A shared passage is the same Buffer in each, and no page lists it twice. */
  parts(): Buffer[][] {
    const passages = new Map<Chunk, Buffer>();
    return this.pages.map(({ bytes, pieces }) => {
      const parts: Buffer[] = [];
      let done = 0;
      for (const { chunk, start, end } of passagesOf(pieces)) {
        const passage = passages.get(chunk) ?? bytes.subarray(start, end);
        chunk.isWorthSharing ??= isWorthSharing(passage, chunk.pages);
        if (!chunk.isWorthSharing || parts.includes(passage)) continue;
        passages.set(chunk, passage);
        if (start > done) parts.push(bytes.subarray(done, start));
        parts.push(passage);
        done = end;
      }
      return done < bytes.length || done === 0 ? [...parts, bytes.subarray(done)] : parts;
    });
  }
}

function piecesOf({ bytes, cuts }: Content, page: number, chunks: Map<string, Chunk>): Piece[] {
  const isChunkEnd = (at: number) => crc32(bytes.subarray(Math.max(0, at - HASHED_BYTES), at)) % CUTS_PER_CHUNK === 0;
  const pieces: Piece[] = [];
  let last: Piece | undefined;
  for (const end of [...cuts.filter((at) => at < bytes.length), bytes.length]) {
    const start = last?.end ?? 0;
    if (end < bytes.length && (end - start < LEAST_CHUNK_BYTES || !isChunkEnd(end))) continue;
    const key = sha256Of(bytes.subarray(start, end)).toString("latin1");
    const chunk = chunks.get(key) ?? { pages: 0, lastPage: -1 };
    chunks.set(key, chunk);
    if (chunk.lastPage !== page) chunk.pages++;
    chunk.lastPage = page;
    link(chunk, "previous", last?.chunk ?? null);
    if (last) link(last.chunk, "next", chunk);
    last = { chunk, start, end };
    pieces.push(last);
  }
  if (last) link(last.chunk, "next", null);
  return pieces;
}

function link(chunk: Chunk, side: "next" | "previous", neighbour: Chunk | null): void {
  chunk[side] = chunk[side] === undefined || chunk[side] === neighbour ? neighbour : null;
}

/** Joins the chunks that always stand together. So a passage is the same wherever its first chunk is found. */
function passagesOf(pieces: Piece[]): Piece[] {
  const passages: Piece[] = [];
  for (const [index, piece] of pieces.entries()) {
    const [before, passage] = [pieces[index - 1]?.chunk, passages.at(-1)];
    if (passage && before?.next === piece.chunk && piece.chunk.previous === before) passage.end = piece.end;
    else passages.push({ ...piece });
  }
  return passages;
}

/** Sharing makes one stream for the passage, and may cut each page's own content in two. */
function isWorthSharing(passage: Buffer, pages: number): boolean {
  if (pages < 2 || passage.length < LEAST_PASSAGE_BYTES) return false;
  return (pages - 1) * (deflateSync(passage).length - STREAM_COST) > pages * STREAM_COST;
}
