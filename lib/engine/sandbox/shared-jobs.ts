// What a sandbox's second thread loads: each module that defines a job with `onEitherThread`.
import { getPriority, setPriority } from "node:os";
import "../codecs/deflate/deflater.ts";
import "../pdf/pages/sketcher.ts";
import { runEvents, serveJobs } from "../second-thread.ts";
import { releaseMemorySoon } from "./release-memory.ts";

/** A run waits for the main thread's work, and this thread's can mostly be done meanwhile or later. */
const NICENESS = 7;

// Elsewhere a priority is the whole process's.
if (process.platform === "linux") setPriority(Math.max(getPriority(), NICENESS));
runEvents.on("ended", releaseMemorySoon);
serveJobs();
