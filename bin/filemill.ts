#!/usr/bin/env node
import { serve } from "../lib/cli/serve.ts";

await serve(process.env).catch((error: Error) => {
  console.error(error.message);
  process.exit(1);
});
