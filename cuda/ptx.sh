#!/bin/sh
# Prints the PTX of the kernels. The committed kernels.ptx is this, from nvcc 12.9.
cd "$(dirname "$0")" && exec nvcc -ccbin g++ -std=c++17 -O3 -arch=compute_75 -ptx kernels/kernels.cu -o /dev/stdout
