// Requests to the marking server. URLs are relative, so each carries the token in the page's path.

const RETRY_INTERVAL_MILLISECONDS = 1000;

export class ServerError extends Error {}

/** Send a GET, or a POST if there is a `body`, and return the decoded reply. */
export async function sendRequest(path, parameters = {}, body = undefined) {
  const options = body === undefined ? {} : {method: "POST", body: JSON.stringify(body)};
  const response = await fetch(`api/${path}?${new URLSearchParams(parameters)}`, options);
  if (!response.ok) {
    const reply = await response.json().catch(() => ({error: `The server replied with status ${response.status}.`}));
    throw new ServerError(reply.error);
  }
  return response.json();
}

/** Runs tasks one at a time, in order, and repeats a task while the server cannot be reached. */
export class TaskQueue {
  pendingCount = 0;
  #tail = Promise.resolve();
  #onChange;
  #onError;

  constructor(onChange, onError) {
    this.#onChange = onChange;
    this.#onError = onError;
  }

  add(task) {
    this.pendingCount++;
    this.#onChange();
    this.#tail = this.#tail.then(() => this.#run(task)).finally(() => {
      this.pendingCount--;
      this.#onChange();
    });
    return this.#tail;
  }

  async #run(task) {
    for (;;) {
      try {
        return await task();
      } catch (error) {
        this.#onError(error);
        if (error instanceof ServerError) return;
        await new Promise(resolve => setTimeout(resolve, RETRY_INTERVAL_MILLISECONDS));
      }
    }
  }
}
