import { pods, type KubeletSettings, type TestNode } from "nodeproof";

const LOGIN = "kubelet:of-the-node";
const ADDRESS = "127.0.0.1:29418";

/** Serves a file of the node on its loopback, behind a password, and gives the settings with which a kubelet fetches it. */
export async function servedAtUrl(node: TestNode, folder: string, file: string): Promise<KubeletSettings["kubelet"]> {
  await node.run(
    pods.idle({
      first: `echo /:${LOGIN} >/tmp/httpd.conf; httpd -c /tmp/httpd.conf -p ${ADDRESS} -h /www`,
      volumes: { www: { hostPath: { path: folder } } },
      spec: { hostNetwork: true },
    }),
  );
  return {
    staticPodURL: `http://${ADDRESS}/${file}`,
    staticPodURLHeader: { Authorization: [`Basic ${btoa(LOGIN)}`] },
    httpCheckFrequency: "1s",
  };
}
