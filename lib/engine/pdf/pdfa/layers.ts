// Clause 6.9 of ISO 19005-2: each layer configuration has a unique name, lists every layer, and has no `AS` entry to
// switch layers automatically.
import { Dict, dictsUnder } from "../file/objects.ts";
import { textOf } from "../file/text-string.ts";
import type { Findings } from "./findings.ts";

export function fixLayers(catalog: Dict, findings: Findings): void {
  const properties = catalog.dict("OCProperties");
  if (!properties) return;
  const layers = properties.dicts("OCGs");
  const usual = properties.dict("D") ?? new Dict();
  const others = [...new Set(properties.dicts("Configs"))].filter((each) => each !== usual);
  properties.assign({ D: usual, Configs: others.length > 0 ? others : undefined });

  const names = new Set<string>();
  for (const configuration of [usual, ...others]) {
    let name = configuration.bytes("Name");
    for (let number = names.size + 1; !textOf(name) || names.has(textOf(name)); number++) {
      name = Buffer.from(`Configuration ${number}`);
    }
    names.add(textOf(name));
    configuration.assign({ Name: name });
    listEveryLayer(configuration, layers);
    fixStates(configuration, findings);
  }
}

function listEveryLayer(configuration: Dict, layers: Dict[]): void {
  const order = configuration.array("Order");
  if (!order) return;
  const shown = new Set(dictsUnder(order));
  configuration.set("Order", [...order, ...layers.filter((layer) => !shown.has(layer))]);
}

/** Removes `AS`, and fixes each layer that it would switch in the state that the layer has on a screen. */
function fixStates(configuration: Dict, findings: Findings): void {
  const [on, off] = [new Set(configuration.dicts("ON")), new Set(configuration.dicts("OFF"))];
  const rules = configuration.dicts("AS");
  configuration.delete("AS");
  for (const rule of rules) {
    for (const layer of rule.dicts("OCGs")) {
      const usage = layer.dict("Usage");
      if (usage?.has("Print") || usage?.has("Zoom")) findings.removed("the switching of layers for printing or zoom");
      const state = rule.name("Event") === "View" && usage?.dict("View")?.name("ViewState");
      if (!state) continue;
      (state === "OFF" ? off : on).add(layer);
      (state === "OFF" ? on : off).delete(layer);
    }
  }
  if (rules.length > 0) configuration.assign({ ON: [...on], OFF: [...off] });
}
