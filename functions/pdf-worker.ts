import { deployed } from "../lib/aws/deployment.ts";
import { locatePrograms } from "../lib/engine/programs/locate.ts";
import { BUNDLE_FOLDER } from "./wiring/engine.ts";
import { workerHandler } from "./wiring/worker.ts";

// Lambda puts the Ghostscript layer on the search path. Without layers, the programs are in the bundle.
export const handler = workerHandler(deployed("pdfQueue"), locatePrograms(BUNDLE_FOLDER));
