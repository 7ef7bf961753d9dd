import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import type { KubeApi } from "../../../lib/kube/api.js";
import { readPullSecret } from "../../../lib/providers/existing/pull-secret.js";
import { temporaryFolder } from "../../support/temporary.js";

describe("--pull-secret", () => {
  it("copies only the entries that serve the registry, also among those with a wildcard", async () => {
    const file = join(temporaryFolder(), "config.json");
    const names = ["https://eu.hub.test/v2/", "*.hub.test", "*.other.test", "*.test", "us.hub.test"];
    writeFileSync(
      file,
      JSON.stringify({ auths: Object.fromEntries(names.map((name) => [name, { auth: "c2VjcmV0" }])) }),
    );
    const { auths } = JSON.parse(await readPullSecret({} as KubeApi, file, "eu.hub.test/mirror")) as { auths: object };
    expect(auths).to.have.keys("https://eu.hub.test/v2/", "*.hub.test");
  });
});
