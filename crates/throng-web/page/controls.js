/** The factor by which the distance between two fingers must grow to zoom by one wheel step. */
const PINCH_SCALE_PER_STEP = 1 / 0.85;
const WHEEL_PIXELS_PER_STEP = 100;

/**
 * Converts drag, pinch and wheel events on `element` into calls of `moveCamera`.
 * @param {HTMLElement} element
 * @param {(deltaX: number, deltaY: number, zoomSteps: number) => void} moveCamera
 */
export function addCameraControls(element, moveCamera) {
  /** @type {Map<number, PointerEvent>} The latest event of each pressed pointer. */
  const pointers = new Map();
  /** Returns the distance between the first two pointers in CSS pixels, and at least 1. */
  const getPinchDistance = () => {
    const [first, second] = pointers.values();
    return second ? Math.max(Math.hypot(first.clientX - second.clientX, first.clientY - second.clientY), 1) : 1;
  };

  element.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    element.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, event);
  });
  element.addEventListener("lostpointercapture", (event) => pointers.delete(event.pointerId));
  element.addEventListener("pointermove", (event) => {
    const previous = pointers.get(event.pointerId);
    if (!previous) return;
    const previousDistance = getPinchDistance();
    pointers.set(event.pointerId, event);
    const deltaX = (event.clientX - previous.clientX) / pointers.size;
    const deltaY = (event.clientY - previous.clientY) / pointers.size;
    const zoomSteps = Math.log(getPinchDistance() / previousDistance) / Math.log(PINCH_SCALE_PER_STEP);
    moveCamera(deltaX, deltaY, zoomSteps);
  });
  element.addEventListener("wheel", (event) => {
    event.preventDefault();
    // Browsers report `deltaY` in pixels as long as `deltaMode` has not been read.
    moveCamera(0, 0, -event.deltaY / WHEEL_PIXELS_PER_STEP);
  }, { passive: false });
}
