import { setMaxListeners } from "node:events";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { INSTALL_OCR_COMMAND } from "../contract/ocr-languages.ts";
import type { LocalSettings } from "../contract/settings.ts";
import type { Programs } from "../engine/programs/locate.ts";
import { guardedWeb } from "../outside/guarded-web.ts";
import { lazyBuckets } from "../outside/lazy-buckets.ts";
import { systemClock } from "../service/clock.ts";
import { diskWorkFolders } from "../service/disk-work-folders.ts";
import type { Clock, Lane, OcrSupply, Ports } from "../service/ports.ts";
import { ANY_TASK, bestEffort, createServices, type Services } from "../service/services.ts";
import { voidLeases } from "../service/tasks/sweep.ts";
import { intakesOf, keepSweeping, work } from "./background.ts";
import { clamdScanner } from "./clamd.ts";
import { consumeErrands } from "./courier.ts";
import { openDatabase } from "./database.ts";
import { diskFiles } from "./disk-files.ts";
import { folderKeys, loadMasterKey } from "./folder-keys.ts";
import { jsonLog } from "./json-log.ts";
import { localEngine, ocrWorkersOf } from "./local-engine.ts";
import { localMetrics } from "./metrics.ts";
import { clearedScratchPrefix } from "./scratch.ts";
import { sqliteQueue } from "./sqlite-queue.ts";
import { sqliteRecords } from "./sqlite-records.ts";

export interface LocalPlatform {
  services: Services;
  readMetrics(): Promise<string>;
  /** Hands running tasks back to the queue, and lets go of the data folder. */
  stop(): Promise<void>;
}

/** The storage ports on one data folder, which is made if it is missing. */
export function openDataFolder(settings: LocalSettings, clock: Clock) {
  mkdirSync(settings.dataDir, { recursive: true, mode: 0o700 });
  const { database, close } = openDatabase(settings.dataDir);
  try {
    const masterKey = loadMasterKey(settings);
    const workFolders = diskWorkFolders(clearedScratchPrefix(settings.dataDir));
    return {
      records: sqliteRecords(database),
      files: diskFiles(join(settings.dataDir, "files"), masterKey, clock),
      workFolders,
      queue: sqliteQueue(database, clock),
      keys: folderKeys(masterKey, settings),
      close() {
        workFolders.close();
        close();
      },
    };
  } catch (error) {
    close();
    throw error;
  }
}

interface PlatformOptions {
  clock?: Clock;
  /** May replace or wrap ports. */
  adapt?(ports: Ports): Ports;
  /** For an OCR engine that is being fetched. `programs.ocr` must be set by the time that it is ready. */
  ocr?: OcrSupply;
}

const ocrAmong = (programs: Programs): OcrSupply => ({
  state: () =>
    programs.ocr
      ? { status: "ready" }
      : { status: "missing", message: `The OCR engine is not installed. Install it with: ${INSTALL_OCR_COMMAND}` },
});

/** The service on this machine, with its workers and its sweep running. */
export async function startPlatform(
  settings: LocalSettings,
  programs: Programs,
  { clock = systemClock, adapt = (ports) => ports, ocr = ocrAmong(programs) }: PlatformOptions = {},
): Promise<LocalPlatform> {
  const { close, ...storage } = openDataFolder(settings, clock);
  const scanner = settings.clamd ? clamdScanner(settings.clamd) : undefined;
  const metrics = localMetrics();
  const log = metrics.counting(jsonLog());
  const engine = localEngine(settings, programs, log);
  const outside = { web: guardedWeb(), buckets: lazyBuckets() };
  const services = createServices(adapt({ ...storage, ...outside, engine, ocr, scanner, clock, log }), settings);
  services.endings.on(ANY_TASK, storage.queue.wakeFor);

  // Only this process has the folder open, so any lease in it belongs to a dead process.
  await bestEffort("free the last server's leases", services, () => voidLeases(services));
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const workers = (count: number, lanes: Lane[]) =>
    intakesOf(count, lanes).map((intake) => work(storage.queue, intake, services, stopping.signal));
  const loops = [
    keepSweeping(storage.records.purge, services, stopping.signal),
    ...workers(settings.workers, ["pdf", "image"]),
    ...workers(ocrWorkersOf(settings), ["ocr"]),
    consumeErrands(storage.queue, "transfer", services, stopping.signal),
    consumeErrands(storage.queue, "webhook", services, stopping.signal),
  ];
  return {
    services,
    readMetrics: () => metrics.read(services),
    async stop() {
      stopping.abort();
      await Promise.all(loops);
      await engine.close();
      close();
    },
  };
}
