#version 310 es
precision highp float;
#define N 1 + 2
struct Paint { vec4 base; };
uniform Paint Coat[7];
/* throng was: layout(location = 0) */ uniform vec4 Glow[7];
uniform float A[7], B /* kept */, buffer_[7];
uniform vec4 Lights[7 * (N)];
uniform bool Enabled[7];
uniform mat4 kzCameraWorldMatrix;
out vec4 color;

/* throng batched: essl=300:310 version=added vars=Coat,Glow,A,buffer,Lights,Enabled matrices=kzCameraWorldMatrix added=kzCameraMatrix renamed=buffer:buffer_ */
uniform highp mat4 kzCameraMatrix;
uniform highp mat4 BatchWorldMatrix[7];
flat in highp int vBatchID;
void main() {
	color = Enabled[vBatchID] ? Coat[vBatchID].base + Glow[vBatchID] * A[vBatchID] * B * buffer_[vBatchID] : Lights[vBatchID * (N) + 1] * (kzCameraMatrix * BatchWorldMatrix[vBatchID]);
}
