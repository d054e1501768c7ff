#version 300 es
in vec4 p;uniform mat4 kzWorldMatrix; /* throng batched: essl=100:300 version=added matrices=kzWorldMatrix block=ad91af7b */ in int BatchId; layout(std140) uniform DynamicBatchUBO { highp mat4 BatchWorldMatrix[25]; }; flat out highp int vBatchID;void main(){ vBatchID = BatchId;gl_Position=BatchWorldMatrix[BatchId]*p;}
