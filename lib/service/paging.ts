import { ServiceError } from "../contract/errors.ts";

export const cursorAt = (position: string) => Buffer.from(position).toString("base64url");

export function positionOf(cursor: string | undefined): string | undefined {
  if (!cursor) return undefined;
  const position = Buffer.from(cursor, "base64url").toString("latin1");
  if (/^\d{13}-[0-9a-f-]{36}$/.test(position)) return position;
  throw new ServiceError("invalid_field", "cursor must be the nextCursor of an earlier page.", { field: "cursor" });
}
