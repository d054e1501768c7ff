void main(){gl_FragData[0]=vec4(1);gl_FragData[1]=vec4(0);}
