import { resolve } from "node:path";
import { setFlagsFromString } from "node:v8";
import type { Operation } from "../contract/operations.ts";
import { type LocalSettings, readLocalSettings } from "../contract/settings.ts";
import { API_PREFIX } from "../contract/version.ts";
import { adminTokenPath } from "../local/addresses.ts";
import { type LocalPlatform, startPlatform } from "../local/platform.ts";
import { offerFirstAccount } from "../service/accounts/first-account.ts";
import { ensurePrograms } from "./ensure-programs.ts";
import { openLocalDoor } from "./local-server.ts";
import { ocrInBackground } from "./ocr/background.ts";

/** Runs the whole service on this machine until a signal stops it. */
export async function serve(environment: NodeJS.ProcessEnv): Promise<void> {
  const settings = readLocalSettings(environment);
  // The server's heap is small, so by default V8 collects all of it about once a second while a client polls.
  setFlagsFromString("--heap-growing-percent=150");
  const found = ensurePrograms();
  const ocr = ocrInBackground(settings);
  const programs = {
    ...found,
    // Read for each job: the engine may arrive after the start.
    get ocr() {
      return ocr.engine();
    },
  };
  try {
    await serveUntilSignal(await startPlatform(settings, programs, { ocr }), settings);
  } finally {
    await ocr.stop();
  }
}

async function serveUntilSignal(platform: LocalPlatform, settings: LocalSettings): Promise<void> {
  const server = await openLocalDoor(platform, settings);
  const origin = settings.publicUrl ?? server.origin;
  const key = settings.anonymous ? "" : ' -H "X-API-Key: $FILEMILL_API_KEY"';
  const dataDir = resolve(settings.dataDir);
  const offer = await offerFirstAccount(platform.services);
  const firstKey = offer ? `\n  Get an API key  ${origin}/#/welcome/${offer}` : "";
  console.log(`Filemill is at ${origin}
${firstKey}
  Create a task   curl${key} -F operation=${"compress-pdf" satisfies Operation} -F file=@report.pdf ${origin}${API_PREFIX}/tasks
  Data folder     ${dataDir}
  Operator token  ${settings.adminToken ? "FILEMILL_ADMIN_TOKEN" : adminTokenPath(dataDir)}
`);

  // The listeners are never removed, because under npm one Ctrl-C arrives twice.
  await new Promise((stop) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, stop);
  });
  await server.stop();
}
