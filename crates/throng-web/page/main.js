import init, { list_demos, Player } from "./throng_web.js";
import { addCameraControls } from "./controls.js";

/** The fields of `FrameStats`. Each is also the id of the element that displays it. */
const STAT_KEYS = ["draw_calls", "visible_objects", "objects", "triangles", "skeletons_posed", "skin_matrices", "upload_bytes"];
const STATS_INTERVAL_MS = 500;
/** The pixel ratio is capped, because phone GPUs cannot fill their displays' native resolution. */
const MAX_PIXEL_RATIO = 2;
const MAX_FROZEN_SECONDS = 1e6;

const options = new URLSearchParams(location.search);
/** The value of `?time=`, in seconds. */
const frozenSeconds = Number.parseFloat(options.get("time") ?? "");
const isTimeFrozen = frozenSeconds >= 0 && frozenSeconds <= MAX_FROZEN_SECONDS;
const canvas = document.querySelector("canvas");
/** @param {string} id */
const getElement = (id) => document.getElementById(id);

/**
 * Sets the state of the page and its status message. The state "failed" is final.
 * @param {"loading" | "playing" | "failed"} state
 * @param {string} [message]
 */
function setState(state, message = "") {
  if (document.body.dataset.state === "failed") return;
  document.body.dataset.state = state;
  getElement("status").textContent = message;
}

/** @param {unknown} error */
function showError(error) {
  console.error(error);
  setState("failed", `The demo has stopped. It needs WebGL2 or WebGPU; reload to try again. ${error}`);
}

/** Renders the selected demo continuously or, if time is frozen, whenever a redraw is requested. */
class RenderLoop {
  #player;
  /** The id of the pending animation frame request, or 0. */
  #requestId = 0;
  #startTimeMs = 0;
  /** The time at which the statistics were last displayed. */
  #statsTimeMs = 0;
  /** @type {number[]} The CPU time of each frame since `#statsTimeMs`. */
  #frameTimesMs = [];

  /** @param {Player} player */
  constructor(player) {
    this.#player = player;
  }

  /** @param {string} name */
  loadDemo(name) {
    setState("loading", `Building the ${name}…`);
    cancelAnimationFrame(this.#requestId);
    // Building blocks the main thread, so it waits one frame for the message to be painted.
    this.#requestId = requestAnimationFrame(() => {
      this.#requestId = requestAnimationFrame(() => {
        this.#player.load_demo(name, isTimeFrozen);
        this.#startTimeMs = performance.now();
        this.#statsTimeMs = -Infinity;
        this.#frameTimesMs = [];
        this.#renderFrame();
        setState("playing");
      });
    });
  }

  requestRedraw() {
    this.#requestId ||= requestAnimationFrame(() => this.#renderFrame());
  }

  #renderFrame() {
    if (document.body.dataset.state === "failed") return;
    const frameStartMs = performance.now();
    const pixelRatio = Math.min(devicePixelRatio, MAX_PIXEL_RATIO);
    const width = Math.round(canvas.clientWidth * pixelRatio);
    const height = Math.round(canvas.clientHeight * pixelRatio);
    const seconds = isTimeFrozen ? frozenSeconds : (frameStartMs - this.#startTimeMs) / 1000;
    const stats = this.#player.render_frame(seconds, width, height);
    this.#frameTimesMs.push(performance.now() - frameStartMs);

    if (stats && (isTimeFrozen || frameStartMs - this.#statsTimeMs > STATS_INTERVAL_MS)) {
      this.#displayStats(stats, frameStartMs);
    }
    stats?.free();
    this.#requestId = 0;
    if (!isTimeFrozen) this.requestRedraw();
  }

  /**
   * @param {import("./throng_web.js").FrameStats} stats
   * @param {number} nowMs
   */
  #displayStats(stats, nowMs) {
    for (const key of STAT_KEYS) {
      getElement(key).textContent = stats[key].toLocaleString("en");
    }
    const frameCount = this.#frameTimesMs.length;
    const medianMs = this.#frameTimesMs.sort((a, b) => a - b)[frameCount >> 1];
    getElement("cpu_ms").textContent = medianMs.toFixed(1);
    const hasFrameRate = !isTimeFrozen && this.#statsTimeMs > 0;
    const frameRate = (1000 * frameCount) / (nowMs - this.#statsTimeMs);
    getElement("frame_rate").textContent = hasFrameRate ? frameRate.toFixed(0) : "–";
    this.#statsTimeMs = nowMs;
    this.#frameTimesMs = [];
  }
}

async function main() {
  document.body.classList.toggle("bare", options.has("bare"));
  await init();
  const player = await Player.open(canvas, !options.has("webgl2"));
  const renderLoop = new RenderLoop(player);
  const demos = list_demos();
  const resetButton = getElement("reset_camera");
  getElement("backend").textContent = player.api_name();

  const links = demos.map(({ name }) => Object.assign(document.createElement("a"), { href: `#${name}`, textContent: name }));
  getElement("demos").append(...links);
  const loadSelectedDemo = () => {
    const { name, description } = demos.find(({ name }) => `#${name}` === location.hash) ?? demos[0];
    for (const link of links) {
      link.setAttribute("aria-current", String(link.textContent === name));
    }
    getElement("description").textContent = description;
    resetButton.hidden = true;
    renderLoop.loadDemo(name);
  };
  loadSelectedDemo();

  addEventListener("hashchange", loadSelectedDemo);
  addEventListener("resize", () => renderLoop.requestRedraw());
  addCameraControls(canvas, (deltaX, deltaY, zoomSteps) => {
    player.move_camera(deltaX, deltaY, zoomSteps);
    resetButton.hidden = false;
    renderLoop.requestRedraw();
  });
  resetButton.addEventListener("click", () => {
    player.reset_camera();
    resetButton.hidden = true;
    renderLoop.requestRedraw();
  });
  getElement("batching").addEventListener("change", ({ target }) => {
    player.is_batching_enabled = target.checked;
    renderLoop.requestRedraw();
  });
}

addEventListener("error", ({ error, message }) => showError(error ?? message));
canvas.addEventListener("webglcontextlost", () => showError("The graphics context was lost."));
main().catch(showError);
