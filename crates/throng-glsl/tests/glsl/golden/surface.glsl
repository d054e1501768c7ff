#include "math.glsl"
#include <tint.glsl>
uniform samplerCube Sky;
vec4 shade() { return Tint * twice(1.0); }
