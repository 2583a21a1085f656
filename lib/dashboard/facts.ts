import type { SiteFacts } from "../contract/dashboard.ts";

export const root = document.getElementById("app") as HTMLElement;
export const facts: SiteFacts = JSON.parse(root.dataset.facts ?? "{}");

/** The API is at /api/v1 on every door, wherever the pages are. */
export const API_URL = `${location.origin}/api/v1`;
