// Stands in for Lambda's Node runtime: loads a bundle, and runs one invocation at a time for its parent.
import { randomUUID } from "node:crypto";
import { Writable } from "node:stream";
import { pathToFileURL } from "node:url";

const { _HANDLER, AWS_LAMBDA_NODEJS_ENTRYPOINT, AWS_LAMBDA_FUNCTION_NAME, AWS_LAMBDA_FUNCTION_MEMORY_SIZE } =
  process.env;
const streaming = new WeakSet();

process.on("disconnect", () => process.exit());

class ResponseStream extends Writable {
  prelude;
  _write(chunk, _encoding, done) {
    // As on Lambda, the prelude goes out with the first write, and never if there is none.
    const start = this.prelude ? [Buffer.from(JSON.stringify(this.prelude)), Buffer.alloc(8)] : [];
    this.prelude = undefined;
    process.send({ chunk: Buffer.concat([...start, chunk]) }, done);
  }
}

if (AWS_LAMBDA_NODEJS_ENTRYPOINT) await import(pathToFileURL(AWS_LAMBDA_NODEJS_ENTRYPOINT));
else {
  globalThis.awslambda = {
    streamifyResponse: (handler) => streaming.add(handler) && handler,
    HttpResponseStream: { from: (stream, prelude) => Object.assign(stream, { prelude }) },
  };
  const [module, name] = _HANDLER.split(".");
  const { [name]: handler } = await import(pathToFileURL(`${module}.mjs`));
  process.on("message", ({ event, deadline }) =>
    invoke(handler, event, deadline).then(
      (result) => process.send({ ended: true, payload: JSON.stringify(result ?? null) }),
      (error) => process.send({ ended: true, error: String(error?.stack ?? error) }),
    ),
  );
}
process.send({ ready: true, cpuUsage: process.cpuUsage() });

async function invoke(handler, event, deadline) {
  const context = {
    awsRequestId: randomUUID(),
    functionName: AWS_LAMBDA_FUNCTION_NAME,
    memoryLimitInMB: AWS_LAMBDA_FUNCTION_MEMORY_SIZE,
    getRemainingTimeInMillis: () => deadline - Date.now(),
  };
  const parsed = JSON.parse(event);
  return streaming.has(handler) ? handler(parsed, new ResponseStream(), context) : handler(parsed, context);
}
