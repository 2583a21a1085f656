import { useState } from "preact/hooks";
import { FORMATS, type Format } from "../../contract/formats.ts";
import { API_URL, facts } from "../facts.ts";
import { CodeBlock } from "../parts/copy.tsx";
import { Segments } from "../parts/form.tsx";
import { apiKey, type Job } from "./jobs.ts";
import { formatOfMediaType } from "./orders.ts";
import { curlSnippet, typeScriptSnippet } from "./snippets.ts";

const LANGUAGES = { curl: curlSnippet, TypeScript: typeScriptSnippet };
type Language = keyof typeof LANGUAGES;

/** What the last run gave, or else what this order most likely gives. */
function resultFormatOf({ order, run, format }: Job): Format | undefined {
  if (run?.state === "done" && run.order === order) return formatOfMediaType(run.result.mediaType);
  const chosen = order.options.format as Format | undefined;
  const formats = {
    "compress-pdf": "pdf",
    "convert-to-pdf": "pdf",
    "image-to-webp": "webp",
    "compress-image": format,
    "convert-image": chosen ?? (format === "webp" ? "png" : "webp"),
    "convert-pdf": chosen === "text" ? "text" : "zip",
  } as const;
  return formats[order.operation];
}

export function RequestCode({ job }: { job: Job }) {
  const [language, setLanguage] = useState<Language>("curl");
  const choices = (Object.keys(LANGUAGES) as Language[]).map((name) => [name, name] as const);
  const code = LANGUAGES[language]({
    apiUrl: API_URL,
    file: job.file,
    fields: { operation: job.order.operation, ...job.order.options },
    resultName: `result.${FORMATS[resultFormatOf(job) ?? "pdf"].extension}`,
    sendsKey: !facts.anonymous || apiKey.value !== "",
    isTwoStep: job.file.size > facts.maxDirectBytes,
  });
  return (
    <CodeBlock
      what="request"
      heading={
        <>
          <h2>The same request</h2>
          <Segments label="Language" labelHidden value={language} choices={choices} choose={setLanguage} />
        </>
      }
    >
      {code}
    </CodeBlock>
  );
}
