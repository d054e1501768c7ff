precision highp float;
#define N 1 + 2
struct Paint { vec4 base; };
uniform Paint Coat;
layout(location = 0) uniform vec4 Glow;
uniform float A, B /* kept */, buffer;
uniform vec4 Lights[N];
uniform bool Enabled;
uniform mat4 kzCameraWorldMatrix;
out vec4 color;
void main() {
	color = Enabled ? Coat.base + Glow * A * B * buffer : Lights[1] * kzCameraWorldMatrix;
}
