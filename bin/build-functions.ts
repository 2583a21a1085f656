// Builds dist/functions, which the construct deploys. `npm start` has no use for it.
import { buildFunctions } from "../lib/stack/code/build.ts";

await buildFunctions();
