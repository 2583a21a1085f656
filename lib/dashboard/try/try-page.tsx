import { useEffect, useState } from "preact/hooks";
import { addFiles, chosenId, jobs } from "./jobs.ts";
import { Welcome } from "./welcome.tsx";
import { Workbench } from "./workbench.tsx";

export function TryPage() {
  const isDragging = useDroppedFiles();
  const job = jobs.value.find(({ id }) => id === chosenId.value) ?? jobs.value[0];
  return <div class={isDragging ? "try dragging" : "try"}>{job ? <Workbench job={job} /> : <Welcome />}</div>;
}

/** Takes files that are dropped or pasted anywhere on the page. True while some are held over it. */
function useDroppedFiles(): boolean {
  const [isDragging, setDragging] = useState(false);
  useEffect(() => {
    const stop = new AbortController();
    const options = { signal: stop.signal };
    let depth = 0;
    function onDrag(event: DragEvent) {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      if (event.type === "dragenter") depth++;
      if (event.type === "dragleave") depth--;
      if (event.type === "drop") {
        depth = 0;
        addFiles([...event.dataTransfer.files]);
      }
      setDragging(depth > 0);
    }
    for (const type of ["dragenter", "dragover", "dragleave", "drop"] as const) addEventListener(type, onDrag, options);
    document.addEventListener("paste", ({ clipboardData }) => addFiles([...(clipboardData?.files ?? [])]), options);
    return () => stop.abort();
  }, []);
  return isDragging;
}
