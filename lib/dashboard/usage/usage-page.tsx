import { Page } from "../parts/page.tsx";
import { LimitsSection } from "./limits-section.tsx";
import { UsageSection } from "./usage-section.tsx";

export const UsagePage = () => (
  <Page title="Usage" lead="What your keys have done, and what is left.">
    <UsageSection title="Activity" path="/account/usage" />
    <LimitsSection />
  </Page>
);
