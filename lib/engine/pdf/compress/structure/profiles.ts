import { ifReadable } from "../../file/faults.ts";
import { decode } from "../../file/filters.ts";
import {
  type Container,
  isDict,
  isStream,
  mapChildren,
  reachable,
  type Stream,
  type Value,
} from "../../file/objects.ts";
import { isForScreen, isLossy } from "../fidelity.ts";
import type { Pass } from "../pass.ts";

const LARGE_PROFILE = 64 * 1024;

const isProfiled = (space: Value): space is [string, Stream] =>
  Array.isArray(space) && space[0] === "ICCBased" && isStream(space[1]);

/** `DefaultRGB` or `DefaultCMYK` would remap the device colour space that replaces a dropped profile. */
export const hasDefaultSpaces = (containers: Container[]) =>
  containers.some((each) => isDict(each) && (each.has("DefaultRGB") || each.has("DefaultCMYK")));

/**
 * Drops the press profiles that no claimed standard needs, and sRGB profiles, since viewers assume sRGB anyway. True if
 * any colour space was replaced.
 */
export function dropProfiles({ document, standards, fidelity, changes }: Pass): boolean {
  if (standards.claimsAny || !isLossy(fidelity)) return false;
  const { catalog, trailer } = document;
  const removed = () => changes.push({ kind: "profile_removed" });
  if (catalog.delete("OutputIntents")) removed();
  const containers = reachable(trailer);
  if (!isForScreen(fidelity) || hasDefaultSpaces(containers)) return false;

  const replacements = new Map<Stream, string | undefined>();
  const plain = (space: Value): Value => {
    if (!isProfiled(space)) return space;
    const profile = space[1];
    if (!replacements.has(profile)) replacements.set(profile, deviceSpaceFor(profile));
    return replacements.get(profile) ?? space;
  };
  if (containers.some(isProfiled)) for (const container of containers) mapChildren(container, plain);
  if ([...replacements.values()].includes("DeviceCMYK")) removed();
  return [...replacements.values()].some(Boolean);
}

export function deviceSpaceFor(profile: Stream): string | undefined {
  const bytes = ifReadable(() => decode(profile));
  if (!bytes) return undefined;
  if (profile.number("N") === 4) return profile.stored.length > LARGE_PROFILE ? "DeviceCMYK" : undefined;
  const isSrgb = bytes.includes("sRGB IEC61966-2.1") && !/linear/i.test(bytes.toString("latin1"));
  return profile.number("N") === 3 && isSrgb ? "DeviceRGB" : undefined;
}
