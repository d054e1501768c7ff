#version 300 es

/* throng batched: essl=100:300 version=added renamed=gl_FragData:outData */
flat in highp int vBatchID;
out highp vec4 outData[2];
void main(){outData[0]=vec4(1);outData[1]=vec4(0);}
