// The checker runs in web workers, so that the page never freezes.

async function compile() {
  const response = await fetch("dmxcheck.wasm.gz");
  if (!response.ok) throw new Error(`dmxcheck.wasm.gz could not be loaded (${response.status})`);
  let bytes = await response.arrayBuffer();
  // Some servers declare the file's compression, and then the browser has undone it.
  if (new Uint8Array(bytes)[0] === 0x1f) {
    bytes = await new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
  }
  return WebAssembly.compile(bytes);
}

const compiled = compile();

export class Stopped extends Error {}

// A Program answers one request at a time. Its worker starts when it is needed.
export class Program {
  #worker = null;
  #awaited = null;
  #queue = Promise.resolve();

  constructor(onProgress = () => {}) {
    this.onProgress = onProgress;
  }

  ask(request) {
    const answer = this.#queue.then(() => this.#exchange(request));
    this.#queue = answer.catch(() => {});
    return answer;
  }

  // stop ends the request under way, and frees the worker's memory.
  stop(reason = new Stopped()) {
    this.#worker?.terminate();
    this.#worker = null;
    this.#awaited?.reject(reason);
  }

  async #exchange(request) {
    if (!this.#worker) {
      const module = await compiled;
      this.#worker = new Worker("worker.js");
      this.#worker.onmessage = ({ data }) => this.#receive(data);
      this.#worker.onerror = (event) => this.stop(new Error(event.message ?? "worker.js could not be loaded"));
      await this.#send(module);
    }
    const { answer, error } = JSON.parse(await this.#send(JSON.stringify(request)));
    if (error) throw new Error(error);
    return answer;
  }

  #send(message) {
    return new Promise((resolve, reject) => {
      this.#awaited = { resolve, reject };
      this.#worker.postMessage(message);
    });
  }

  #receive({ progress, failure, reply }) {
    if (progress) this.onProgress(progress);
    else if (failure) this.stop(new Error(failure));
    else this.#awaited.resolve(reply);
  }
}
