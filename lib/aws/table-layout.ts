import type { IndexName } from "../service/ports.ts";

// The stack creates the table from these names and the adapter reads it by them. They are part of the stored format.

export interface KeyAttributes {
  partition: string;
  sort: string;
}

export const TABLE_KEY: KeyAttributes = { partition: "pk", sort: "sk" };

export const TABLE_INDEXES: Record<IndexName, KeyAttributes> = {
  agenda: { partition: "agendaGroup", sort: "agendaPosition" },
  owner: { partition: "ownerGroup", sort: "ownerPosition" },
};

/** In epoch seconds, as TTL wants it. */
export const TTL_ATTRIBUTE = "purgeAt";
