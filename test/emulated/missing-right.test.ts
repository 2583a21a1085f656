import { expect, it } from "vitest";
import { expectRefusal } from "../support/service.ts";
import { rehearse } from "./caller.ts";

const { create, refusedUses } = await rehearse({
  amend(template) {
    const [, policy] = Object.entries(template.Resources).find(([id]) => id.includes("CreateTaskRoleDefaultPolicy"));
    const document = policy.Properties.PolicyDocument;
    document.Statement = document.Statement.filter(({ Action }) => Action !== "sqs:SendMessage");
  },
});

it("refuses, and reports, a call that the template has lost the right to", async () => {
  expectRefusal(await create(), 503, "storage_unavailable");
  expect(refusedUses()).toMatchObject([{ caller: "create-task", action: "sqs:SendMessage" }]);
});
