import { eventually, expect, nodeTime, present, type TestNode } from "nodeproof";

const REQUESTS = "/apis/certificates.k8s.io/v1/certificatesigningrequests";
export const DAY = 24 * 3600;

export interface SigningRequest {
  metadata: { name: string };
  spec: { signerName: string; username: string };
  status?: { certificate?: string };
}

/** Seconds from now, which are negative for the past. */
export interface Validity {
  from: number;
  until: number;
}

/** A folder for the kubelet's --cert-dir, so that the node's own certificates stay as they are. */
export class Store {
  readonly folder: string;
  private readonly node: TestNode;
  private readonly earlier: string[];

  private constructor(node: TestNode, folder: string, earlier: string[]) {
    this.node = node;
    this.folder = folder;
    this.earlier = earlier;
  }

  static async create(node: TestNode): Promise<Store> {
    const earlier = (await node.api.list<SigningRequest>(REQUESTS)).map(({ metadata }) => metadata.name);
    return new Store(node, await node.scratchFolder(), earlier);
  }

  current(use: "client" | "server"): string {
    return `${this.folder}/kubelet-${use}-current.pem`;
  }

  /** Gives the kubelet a certificate as if it had got that itself, and returns its end in seconds since 1970. */
  async put(use: "client" | "server", { from, until }: Validity): Promise<number> {
    const { node, folder } = this;
    const now = Math.floor(await nodeTime(node));
    const { certificate, key } = await node.issueCertificate({
      commonName: `system:node:${node.name}`,
      organization: "system:nodes",
      hosts: use === "server" ? await addressesOf(node) : undefined,
      notBefore: now + from,
      notAfter: now + until,
    });
    await node.writeFile(`${folder}/${use}.pem`, certificate + key);
    await node.sh('ln -sf "$1" "$2"', `${folder}/${use}.pem`, this.current(use));
    return now + until;
  }

  /** The requests to a signer since the store was made that this node has sent, or another user. */
  async requests(signerName: string, username = `system:node:${this.node.name}`): Promise<SigningRequest[]> {
    return (await this.node.api.list<SigningRequest>(REQUESTS)).filter(
      ({ metadata, spec }) =>
        spec.signerName === signerName && spec.username === username && !this.earlier.includes(metadata.name),
    );
  }

  async untilRequested(signerName: string, username?: string): Promise<SigningRequest> {
    const request = await eventually(`the kubelet has asked ${signerName} for a certificate`, async () =>
      present((await this.requests(signerName, username))[0], "its request"),
    );
    this.node.defer(() => this.node.api.delete(`${REQUESTS}/${request.metadata.name}`));
    return request;
  }

  async approve({ metadata }: SigningRequest): Promise<void> {
    const conditions = [{ type: "Approved", status: "True", reason: "Nodeproof" }];
    await this.node.api.patch(`${REQUESTS}/${metadata.name}/approval`, { status: { conditions } });
  }

  /** Returns the certificate as PEM. */
  untilIssued({ metadata }: SigningRequest): Promise<string> {
    return eventually("the control plane has signed it", async () => {
      const { status } = await this.node.api.get<SigningRequest>(`${REQUESTS}/${metadata.name}`);
      return atob(present(status?.certificate, "the certificate"));
    });
  }

  untilStored(use: "client" | "server", certificate: string): Promise<void> {
    return eventually("the kubelet has stored the new certificate", async () => {
      const isStored = (await this.node.readFile(this.current(use))).includes(certificate.trim());
      expect(isStored, "whether its current file holds that").to.equal(true);
    });
  }
}

/** The names and IP addresses in the Node's status. */
export async function addressesOf(node: TestNode): Promise<string[]> {
  return ((await node.object()).status?.addresses ?? []).map(({ address }) => address);
}
