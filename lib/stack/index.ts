export { Filemill } from "./filemill.ts";
export { FilemillStack } from "./filemill-stack.ts";
export type { FilemillProps, ServiceSettings } from "./props.ts";
