#!/usr/bin/env bash
# Prints the PTX of the kernels. The committed kernels.ptx is this, from nvcc 12.9.
# nvcc puts a hash of the source's path into private names, which is zeroed so that any checkout prints the same.
set -euo pipefail
cd "$(dirname "$0")"
nvcc -ccbin g++ -std=c++17 -O3 -arch=compute_75 -ptx kernels/kernels.cu -o /dev/stdout |
    sed -E 's/_INTERNAL_[0-9a-f]{8}_/_INTERNAL_00000000_/g'
