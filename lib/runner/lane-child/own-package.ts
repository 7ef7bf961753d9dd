// A module hook by which a spec outside any project, such as one in a report folder, finds this copy of nodeproof.
import type { ResolveHook } from "node:module";

export const resolve: ResolveHook = (specifier, context, next) =>
  specifier === "nodeproof"
    ? Promise.resolve(next(specifier, context)).catch(() => next(specifier, { ...context, parentURL: import.meta.url }))
    : next(specifier, context);
