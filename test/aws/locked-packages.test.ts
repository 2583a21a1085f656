import { expect, it } from "vitest";
import { lockedPackages } from "../../layers/locked-packages.ts";

it("takes a package with all that it needs, each from where Node would find it", () => {
  const lock = {
    "": { dependencies: { codec: "^1.0.0", other: "^1.0.0" } },
    "node_modules/codec": {
      dependencies: { "@scope/inner": "2" },
      optionalDependencies: { native: "1", unlisted: "1" },
    },
    "node_modules/codec/node_modules/@scope/inner": { dependencies: { shared: "1", codec: "1" } },
    "node_modules/@scope/inner": {},
    "node_modules/native": {},
    "node_modules/shared": {},
    "node_modules/other": {},
  };
  const { dependencies, packages } = lockedPackages(lock, ["codec"]);
  expect(dependencies).toEqual({ codec: "^1.0.0" });
  expect(Object.keys(packages).sort()).toEqual([
    "node_modules/codec",
    "node_modules/codec/node_modules/@scope/inner",
    "node_modules/native",
    "node_modules/shared",
  ]);
});
