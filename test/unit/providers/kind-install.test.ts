import { once } from "node:events";
import { existsSync, readFileSync, statSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect } from "chai";
import { homePath } from "../../../lib/base/paths.js";
import { sha256 } from "../../../lib/base/text.js";
import { downloadKind } from "../../../lib/providers/kind/engine/kind-install.js";
import { temporaryFolder } from "../../support/temporary.js";

describe("downloading kind's release", () => {
  const BINARY = "#!/bin/sh\necho kind\n";
  const realHome = process.env.NODEPROOF_HOME;
  let served: { binary?: string; checksum: string };
  const server = createServer((request, response) => {
    const body = request.url!.endsWith(".sha256sum") ? `${served.checksum}  kind\n` : served.binary;
    response.writeHead(body ? 200 : 404, { connection: "close" }).end(body);
  });
  const download = () => downloadKind(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);

  before(() => once(server.listen(0, "127.0.0.1"), "listening"));
  beforeEach(() => void (process.env.NODEPROOF_HOME = temporaryFolder()));
  after(() => {
    server.close();
    if (realHome === undefined) delete process.env.NODEPROOF_HOME;
    else process.env.NODEPROOF_HOME = realHome;
  });

  it("installs a binary that has the published checksum", async () => {
    served = { binary: BINARY, checksum: sha256(BINARY) };
    const path = await download();

    expect(readFileSync(path, "utf8")).to.equal(BINARY);
    expect(statSync(path).mode & 0o111).to.equal(0o111);
  });

  it("installs nothing when the checksum differs", async () => {
    served = { binary: `${BINARY}tampered`, checksum: sha256(BINARY) };

    expect(await download().catch(String)).to.include(`not the published ${sha256(BINARY)}`);
    expect(existsSync(homePath("bin", "kind"))).to.equal(false);
  });

  it("names the address that failed", async () => {
    served = { checksum: sha256(BINARY) };

    expect(await download().catch(String)).to.match(/could not download http:\S+kind-\S+: HTTP 404/);
  });
});
