// Both are supplied by bin/build-site.mjs.
declare module "@hyzyla/pdfium/pdfium.wasm" {
  const relativeUrl: string;
  export default relativeUrl;
}

declare const PDF_WORKER_FILE: string;
