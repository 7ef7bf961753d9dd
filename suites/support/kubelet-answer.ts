export const STARTS = "it starts";

/** STARTS, or the words with which the kubelet refuses this start. */
export function answerTo(start: Promise<unknown>): Promise<string> {
  return start.then(
    () => STARTS,
    (error: Error) => {
      if (error.name !== "KubeletRefusal") throw error;
      return error.message;
    },
  );
}
