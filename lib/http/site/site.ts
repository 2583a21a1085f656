import { DASHBOARD_PREFIX } from "../../contract/dashboard.ts";
import type { Services } from "../../service/services.ts";
import type { App } from "../app.ts";
import type { Door } from "../door.ts";
import { accountRoutes } from "./account-routes.ts";
import { builtSite, sendCompressed } from "./assets.ts";
import { operatorRoutes } from "./operator-routes.ts";
import { pageOf } from "./page.ts";
import { refuseOtherSites, securityHeaders } from "./security.ts";
import { signInRoutes } from "./sign-in-routes.ts";

/** Adds the page, its assets, and the routes that only it calls. */
export function serveSite(app: App, services: Services, door: Door): void {
  if (!door.siteFolder) return;
  const site = builtSite(door.siteFolder);
  const secured = securityHeaders(door);

  let page: Buffer | undefined;
  app.get(door.sitePath || "/", secured, async (exchange) => {
    page ??= await pageOf(await site.manifest(), services.settings, door);
    return sendCompressed(exchange, page, { "Content-Type": "text/html; charset=utf-8", "Cache-Control": "no-cache" });
  });

  app.get(`${door.sitePath}/assets/:name`, secured, async (exchange) => {
    const asset = await site.asset(exchange.req.param("name"));
    if (!asset) return exchange.notFound();
    const headers = { "Content-Type": asset.mediaType, "Cache-Control": "public, max-age=31536000, immutable" };
    return sendCompressed(exchange, asset.gzipped, headers);
  });

  const dashboard = door.sitePath + DASHBOARD_PREFIX;
  app.use(`${dashboard}/*`, secured, refuseOtherSites);
  app.route(dashboard, signInRoutes);
  app.route(`${dashboard}/account`, accountRoutes);
  app.route(`${dashboard}/operator`, operatorRoutes);
}
