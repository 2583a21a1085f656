import { render } from "preact";
import { App } from "./app.tsx";
import { root } from "./facts.ts";

render(<App />, root);
