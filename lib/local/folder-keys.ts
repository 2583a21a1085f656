import { randomBytes } from "node:crypto";
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { LocalSettings } from "../contract/settings.ts";
import type { Keys } from "../service/ports.ts";
import { adminTokenPath } from "./addresses.ts";
import { DataFolderError } from "./database.ts";
import { KEY_BYTES, seal, unseal } from "./sealing.ts";

/** The master key from the settings, or else the folder's own. Refuses one that did not write this folder. */
export function loadMasterKey({ dataDir, masterKey }: LocalSettings): Buffer {
  const [keyFile, checkFile] = [join(dataDir, "master.key"), join(dataDir, "master.check")];
  if (!masterKey && existsSync(checkFile) && !existsSync(keyFile)) {
    throw new DataFolderError(`${dataDir} has no master.key. Restore that file, or set FILEMILL_MASTER_KEY.`);
  }
  const key = Buffer.from(masterKey ?? keptOrMade(keyFile, () => randomBytes(KEY_BYTES).toString("hex")), "hex");
  const check = keptOrMade(checkFile, () => seal(key, Buffer.alloc(0), "check").toString("hex"));
  try {
    unseal(key, Buffer.from(check, "hex"), "check");
  } catch {
    throw new DataFolderError(
      `${masterKey ? "FILEMILL_MASTER_KEY" : keyFile} is not the key that ${dataDir} was written with.`,
    );
  }
  return key;
}

export function folderKeys(masterKey: Buffer, { dataDir, adminToken }: LocalSettings): Keys {
  const token = adminToken ?? keptOrMade(adminTokenPath(dataDir), () => randomBytes(24).toString("base64url"));
  return {
    wrap: async (secret) => seal(masterKey, secret, "secret"),
    unwrap: async (wrapped) => unseal(masterKey, wrapped, "secret"),
    adminToken: async () => token,
  };
}

function keptOrMade(path: string, make: () => string): string {
  if (!existsSync(path)) {
    writeFileSync(`${path}.new`, `${make()}\n`, { mode: 0o600, flush: true });
    renameSync(`${path}.new`, path);
  }
  return readFileSync(path, "utf8").trim();
}
