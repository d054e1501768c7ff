#version 300 es
out lowp vec4 color;

/* throng batched: - */
flat in highp int vBatchID;
void main() { color = vec4(1); }
