// The shipped ClusterRole, and the one that follows from the requests in an API server's audit log.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { groupBy } from "../../lib/base/objects.js";
import { packageRoot } from "../../lib/base/paths.js";
import { nonEmptyLines } from "../../lib/base/text.js";
import type { NodeShell } from "../../lib/kubelet/node-shell.js";

export interface Rule {
  apiGroups: string[];
  resources: string[];
  verbs: string[];
}

export const AUDIT_LOG = "/var/log/audit/requests.log";

/** Only what the user of the context "least" asks for. */
export const AUDIT_POLICY = {
  apiVersion: "audit.k8s.io/v1",
  kind: "Policy",
  omitStages: ["RequestReceived"],
  rules: [{ level: "Metadata", users: ["system:serviceaccount:default:least"] }, { level: "None" }],
};

/** What a whole run on a plain cluster of this release does not ask for, and why it is in the role. */
const BEYOND_A_RUN: Record<string, string> = {
  "create pods/exec": "from 1.35 the API server asks for it on a WebSocket too",
  "create pods/attach": "the same",
  "create pods/portforward": "the same",
  "get configmaps": "`clean` reads the heartbeat of another machine's run",
  "watch nodes": "a user's spec may call `node.history()`",
  "patch services": "a user's spec may change each kind of object that it may create",
  "patch serviceaccounts": "the same",
  "list limitranges": "a skip names the LimitRange that caused it",
};
/** Every user may review itself. Secrets are listed only to hide them in evidence, which is not worth that right. */
const NOT_GRANTED = /^create selfsubject|^list secrets$/;

export function shippedRules(): Rule[] {
  return (parse(readFileSync(join(packageRoot, "examples/existing/cluster-role.yaml"), "utf8")) as { rules: Rule[] })
    .rules;
}

/** Each as "VERB RESOURCE", with ".GROUP" unless that is the core one. */
export function permissionsIn(rules: Rule[]): string[] {
  return rules
    .flatMap(({ apiGroups, resources, verbs }) =>
      apiGroups.flatMap((group) =>
        resources.flatMap((resource) => verbs.map((verb) => `${verb} ${resource}${group && `.${group}`}`)),
      ),
    )
    .sort();
}

/** What nodeproof needs, by what it has asked of this API server so far, be that granted or not. */
export async function permissionsNeeded(controlPlane: NodeShell): Promise<string[]> {
  const format = `select(.objectRef) | .verb + " " + (.objectRef | .resource
    + (if .subresource then "/" + .subresource else "" end) + (if .apiGroup then "." + .apiGroup else "" end))`;
  const asked = nonEmptyLines(await controlPlane.sh('jq -r "$1" "$2" | sort -u', format, AUDIT_LOG));
  return [...new Set([...asked, ...Object.keys(BEYOND_A_RUN)])].filter((each) => !NOT_GRANTED.test(each)).sort();
}

/** The `rules` of a ClusterRole with exactly these permissions. */
export function rulesText(permissions: string[]): string {
  const lines = [...groupBy(permissions, (each) => each.split(" ")[1]!)].map(([name, own]) => {
    const [resource, ...group] = name.split(".");
    const verbs = own.map((each) => each.split(" ")[0]).join(", ");
    return `  - { apiGroups: [${group.join(".") || '""'}], resources: [${resource}], verbs: [${verbs}] }`;
  });
  return ["rules:", ...lines.sort()].join("\n");
}
