// The part of IAM that the template uses. What it does not know, it refuses to judge.
import { ACCOUNT, type Deployment, type Json } from "./template.ts";

/** One right that a call needs. */
export interface Need {
  action: string;
  resource: string;
  context?: Record<string, string>;
}

const RESOURCE_POLICIES = ["AWS::S3::BucketPolicy", "AWS::SQS::QueuePolicy"];

const like = (pattern: string, text: string) =>
  new RegExp(
    `^${pattern
      .replace(/[.+^${}()|[\]\\]/g, "\\$&")
      .replaceAll("*", ".*")
      .replaceAll("?", ".")}$`,
  ).test(text);

const OPERATORS: Record<string, (wanted: string[], given: string | undefined) => boolean> = {
  Bool: (wanted, given) => wanted.includes(given),
  StringEquals: (wanted, given) => wanted.includes(given),
  "ForAllValues:StringLike": (wanted, given) => given === undefined || wanted.some((pattern) => like(pattern, given)),
};

function applies(statement: Json, { action, resource, context }: Need): boolean {
  const known = { "aws:SecureTransport": "true", ...context };
  return (
    [statement.Action].flat().some((pattern) => like(pattern, action)) &&
    [statement.Resource].flat().some((pattern) => like(pattern, resource)) &&
    Object.entries<Json>(statement.Condition ?? {}).every(([operator, tests]) =>
      Object.entries<Json>(tests).every(([key, wanted]) => OPERATORS[operator]([wanted].flat(), known[key])),
    )
  );
}

export function roleStatements(deployment: Deployment, role: string): Json[] {
  const policies = deployment.all("AWS::IAM::Policy").filter(({ properties }) => properties.Roles.includes(role));
  return policies.flatMap(({ properties }) => properties.PolicyDocument.Statement);
}

/** Gives a judge of one role's needs: by its own policies, the resources' policies and, for the key, the key's. */
export function judgeFor(deployment: Deployment, role: string): (need: Need) => boolean {
  const own = roleStatements(deployment, role);
  const principals = ["*", role, `arn:aws:iam::${ACCOUNT}:root`];
  const naming = (statements: Json[]) =>
    statements.filter(({ Principal }) => [Principal.AWS].flat().some((principal) => principals.includes(principal)));
  const ofResources = naming(
    RESOURCE_POLICIES.flatMap((type) => deployment.all(type)).flatMap(
      ({ properties }) => properties.PolicyDocument.Statement,
    ),
  );
  const ofKey = naming(deployment.all("AWS::KMS::Key").flatMap(({ properties }) => properties.KeyPolicy.Statement));

  return (need) => {
    const says = (effect: string, statements: Json[]) =>
      statements.some((each) => each.Effect === effect && applies(each, need));
    // A role's right to a key counts only if the key's own policy leaves the matter to the account.
    if (need.action.startsWith("kms:") && (!says("Allow", ofKey) || says("Deny", ofKey))) return false;
    return says("Allow", own) && !says("Deny", [...own, ...ofResources]);
  };
}
