#version 310 es
precision highp float;
#define N 1 + 2
struct Paint { vec4 base; };
uniform Paint Coat[7];
/* throng was: layout(location = 0) uniform vec4 Glow; */
uniform float /* throng was: A, */ B /* kept *//* throng was: , buffer */;
uniform vec4 Lights[7 * (N)];
/* throng was: uniform bool Enabled; */
uniform mat4 kzCameraWorldMatrix;
out vec4 color;

/* throng batched: essl=300:310 version=added vars=Coat,Glow,A,buffer,Lights,Enabled matrices=kzCameraWorldMatrix added=kzCameraMatrix renamed=buffer:buffer_ block=9397e76f */
uniform highp mat4 kzCameraMatrix;
layout(std140, column_major, binding = 3) uniform DynamicBatchUBO
{
    highp mat4 BatchNormalMatrix[7];
    highp mat4 BatchWorldMatrix[7];
    highp mat4 kzPreviousProjectionCameraWorldMatrix[7];
    highp vec4 Glow[7];
    highp float A[7];
    highp float buffer_[7];
    bool Enabled[7];
};
flat in highp int vBatchID;
void main() {
	color = Enabled[vBatchID] ? Coat[vBatchID].base + Glow[vBatchID] * A[vBatchID] * B * buffer_[vBatchID] : Lights[vBatchID * (N) + 1] * (kzCameraMatrix * BatchWorldMatrix[vBatchID]);
}
