import { signal } from "@preact/signals";

// Places are in the fragment: it works under any path, and keeps an invitation's token out of every log.
function current() {
  const [path = "", query] = location.hash.replace(/^#\/?/, "").split("?");
  const [page = "", detail] = path.split("/");
  return { page, detail: detail || undefined, query: new URLSearchParams(query) };
}

export const place = signal(current());

addEventListener("hashchange", () => {
  place.value = current();
});

/** With `replace`, the place that is left does not stay in the browser's history. */
export function go(path: string, { replace = false } = {}): void {
  history[replace ? "replaceState" : "pushState"](null, "", `#${path}`);
  place.value = current();
}
