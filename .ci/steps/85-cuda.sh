# No GPU is needed: programs link against NVIDIA's stub, and run against the stand-in driver.
debian g++ libopenmpi-dev openmpi-bin pkg-config
prefix=$(conda 'cuda-version=12.9' cuda-driver-dev cuda-cudart-dev cuda-nvcc-tools=12.9.86 cuda-nvcc-impl=12.9.86)
target=$(echo "$prefix"/targets/*-linux)

PATH=$prefix/bin:$PATH cuda/ptx.sh | cmp - cuda/kernels.ptx || fail "cuda/kernels.ptx is not current: run cuda/ptx.sh >cuda/kernels.ptx"
"$prefix/bin/ptxas" -arch=sm_90 cuda/kernels.ptx -o "$scratch/kernels.cubin"

mkdir -p "$scratch/standin"
g++ -std=c++17 -O2 -march=native -fno-strict-aliasing -shared -fPIC -Wl,-Bsymbolic -I"$target/include" \
    cuda/testdata/standin.cpp -o "$scratch/standin/libcuda.so.1"
export CGO_CFLAGS="-O2 -I$target/include" CGO_LDFLAGS="-L$target/lib/stubs" LD_LIBRARY_PATH=$scratch/standin

GOBIN=$tools/bin go install honnef.co/go/tools/cmd/staticcheck@v0.8.1
go vet -tags cuda . ./cuda
"$tools/bin/staticcheck" -tags cuda . ./cuda

# The script for real GPUs runs the tests and calibrates. Its timings mean nothing here.
bin=$scratch/gpu
bench/gpu.sh build "$bin"
PATIENCE=6 POINTS=5000 PLATFORM=$PWD/plans/h100.yaml "$bin/gpu.sh" run "$bin" >"$scratch/gpu.txt" || fail "$(cat "$scratch/gpu.txt")"

go build -tags cuda,mpi -o "$bin/fmmexec-mpi" ./cmd/fmmexec
platform=$PWD/plans/averell-2gpu.yaml
cd "$bin"
awk 'BEGIN { for (i = 0; i < 4000; i++) print cos(i / 20), sin(i / 20), i / 2000 }' >points.txt
awk 'BEGIN { for (i = 0; i < 4000; i++) print sin(i * i) }' >u.txt
./fmmplan build points.txt -k 12.5 --platform "$platform" --ranks 2 --workers 1 -o a.plan
./fmmplan show a.plan | grep GPU || fail "the plan uses no GPU"
OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 mpirun -n 2 -x LD_LIBRARY_PATH --oversubscribe --bind-to none \
    --mca btl self,vader --mca oob_tcp_if_include lo ./fmmexec-mpi apply a.plan u.txt -o v.npy --check 200 --trace t.json
grep -q 'rank 1 gpu 1' t.json || fail "the second rank has not used its GPU"

# With only the stub for a driver, a plan for GPUs is refused.
./fmmplan build points.txt -k 12.5 --platform "$platform" -o a.plan
mkdir stub
ln -s "$target/lib/stubs/libcuda.so" stub/libcuda.so.1
LD_LIBRARY_PATH=stub ./fmmexec apply a.plan u.txt -o w.npy 2>refusal.txt && fail "a product without a driver succeeds"
grep 'there is no CUDA driver' refusal.txt || fail "$(cat refusal.txt)"
