// Runs the program, which then takes over the messages of this worker.
importScripts("wasm_exec.js");

onmessage = async ({ data: module }) => {
  try {
    const go = new Go();
    await go.run(await WebAssembly.instantiate(module, go.importObject));
    postMessage({ failure: "the program has ended, perhaps for lack of memory" });
  } catch (error) {
    postMessage({ failure: String(error) });
  }
};
