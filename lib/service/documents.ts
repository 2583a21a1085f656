import { ServiceError } from "../contract/errors.ts";
import { type Filing, type RecordKey, type Records, STORED_FORMAT, type StoredRecord } from "./ports.ts";

export interface Versioned<T> {
  value: T;
  revision: string;
}

const MAX_ROUNDS = 20;

/** The one place where stored data gets its type, and so where a later format's migrations belong. */
export function documentOf<T>(record: StoredRecord): T {
  if (record.format > STORED_FORMAT) {
    const message = `The stored data has format ${record.format}, and this release reads up to ${STORED_FORMAT}. Upgrade Filemill.`;
    throw new ServiceError("storage_unavailable", message);
  }
  return record.data as T;
}

export async function readDocument<T>(records: Records, key: RecordKey): Promise<Versioned<T> | undefined> {
  const record = await records.get(key);
  return record && { value: documentOf<T>(record), revision: record.revision };
}

export interface Revised<T> {
  /** The document as it stands afterwards. */
  value: T | undefined;
  changed: boolean;
}

/** Reads, revises and writes, again if another writer came between. `revise` gives undefined to leave it as it is. */
export async function reviseDocument<T extends object>(
  records: Records,
  key: RecordKey,
  revise: (current: T | undefined) => T | undefined,
  filingOf: (value: T) => Filing = () => ({}),
): Promise<Revised<T>> {
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const current = await readDocument<T>(records, key);
    const value = revise(current?.value);
    if (!value) return { value: current?.value, changed: false };
    if (await records.put(key, value, current?.revision ?? null, filingOf(value))) return { value, changed: true };
  }
  throw new ServiceError("busy", "Too many changes at once. Try again shortly.");
}

/** Ids from callers reach record keys, so anything else is turned away before it gets there. */
export const isUuid = (text: string) => /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/.test(text);
