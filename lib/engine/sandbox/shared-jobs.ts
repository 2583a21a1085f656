// What a sandbox's second thread loads: each module that defines a job with `onEitherThread`.
import "../codecs/deflate/deflater.ts";
import "../pdf/compress/scans/stencil.ts";
import "../pdf/pages/sketcher.ts";
import { runEvents, serveJobs } from "../second-thread.ts";
import { releaseMemorySoon } from "./release-memory.ts";

runEvents.on("ended", releaseMemorySoon);
serveJobs();
