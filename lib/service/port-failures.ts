import { type Reason, ServiceError } from "../contract/errors.ts";

/** The same port, with whatever it rejects with turned into a 503 that keeps the cause for the log. */
export function failingAs<Port extends object>(port: Port, reason: Reason, message: string): Port {
  const translate = (cause: unknown) => {
    throw cause instanceof ServiceError ? cause : new ServiceError(reason, message, { cause, retryAfterSeconds: 5 });
  };
  return new Proxy(port, {
    get(target, name) {
      const member = Reflect.get(target, name);
      if (typeof member !== "function") return member;
      return (...args: unknown[]) => {
        const answer = member.apply(target, args);
        return answer instanceof Promise ? answer.catch(translate) : answer;
      };
    },
  });
}
