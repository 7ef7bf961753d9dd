import { messageOf } from "../../base/errors.js";
import { shortHash } from "../../base/text.js";
import { show } from "../../config/diagnostic.js";
import { isWorthBooting, planFile } from "../../config/plan/file.js";
import { chooseKubelet } from "../../config/plan/target.js";
import { readUserFile } from "../../config/read/user-files.js";
import { unprovenNotice } from "../../model/catalogue.js";
import type { Notice, Run } from "../../model/results.js";
import type { TargetOptions } from "../../providers/kind/target.js";
import { openReporter } from "../../report/record/reporter.js";
import { ENGINE_STEP, onEngine } from "../run/kind-steps.js";
import type { RunOptions } from "../../runner/options.js";
import { runSession, type Session } from "../../runner/session.js";
import { Cases } from "./cases.js";
import type { Learnt } from "./live.js";

export interface VerifyRequest extends TargetOptions, Pick<RunOptions, "keep" | "args"> {
  file: string;
  offline: boolean;
  apply: boolean;
  reportFolder: string;
}

/** Checks a file, proves it on a cluster unless that is unwanted or pointless, and writes the reports. */
export async function executeVerify(request: VerifyRequest, signal: AbortSignal): Promise<Run> {
  const file = await readUserFile(request.file, signal);
  const chosen = await chooseKubelet(request, file.cluster, signal);
  const plan = planFile(file, chosen, request.apply);
  const { id, version, kubelet } = chosen.target;
  const cases = new Cases(plan, file.name, id);
  const planned = cases.planned();
  const images = chosen.otherImages.map((image) => `the image ${show(image)}`);
  const unproven = request.offline ? undefined : [...plan.unproven, ...images];
  const learnt: Learnt = { refusals: [], seen: new Map() };
  const reporter = await openReporter({ folder: request.reportFolder });
  const notify = (notice: Notice): void => reporter.emit({ type: "notice", notice });

  const work = async (session: Session): Promise<void> => {
    const unprovenRelease = unprovenNotice(version);
    if (unprovenRelease) session.warn(unprovenRelease);
    cases.notices().forEach(notify);
    if (request.offline || !isWorthBooting(plan)) return;
    const { LiveProof } = await import("./live.js");
    const isWrong = (): boolean => cases.results(learnt.seen).some(({ outcome }) => outcome === "failed");
    await onEngine({ ...session, options: request }, request.mirror, (context) =>
      new LiveProof(context, plan, chosen, learnt).run(isWrong),
    );
  };
  const conclude = ({ emit, say }: Session, error: unknown): void => {
    const stopped = signal.aborted ? messageOf(signal.reason) : "the node did not come up";
    const why = `not proven: ${error ? stopped : "fix the errors first, as nothing was booted"}`;
    const judged = new Cases({ ...plan, diagnostics: [...plan.diagnostics, ...learnt.refusals] }, file.name, id);
    for (const result of judged.results(learnt.seen, request.offline ? undefined : why))
      emit({ type: "case-finished", result });
    cases.tables(learnt.seen).forEach(notify);
    if (request.offline) say("checked offline: no setting was proven on a live kubelet");
  };
  return runSession(
    {
      header: { command: "verify", args: request.args, planHash: shortHash(planned), strict: false, unproven },
      targets: [
        { id, version: version.toString(), kubelet: kubelet && { file: kubelet.file, sha256: kubelet.sha256 } },
      ],
      planned,
      fallbackStep: ENGINE_STEP,
      work,
      conclude,
    },
    reporter,
    signal,
  );
}
