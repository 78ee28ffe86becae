#!/bin/bash
# Checks and times the CUDA back end.
#
#   bench/gpu.sh build DIR    where there are Go and the CUDA 12 headers
#   DIR/gpu.sh run DIR        where there is a GPU; it needs nothing else but compute-sanitizer
#
# A run stops each step at its limit, and so ends within five minutes. It leaves its
# results in DIR/results. POINTS sets the size of the timed sphere, and PLATFORM a
# platform file to time in place of the calibrated one. PATIENCE multiplies the limits.
set -euo pipefail
[ $# = 2 ] || { echo "usage: $0 build|run DIR" >&2; exit 2; }
mkdir -p "$2"
dir=$(cd "$2" && pwd)

build() {
    cd "$(dirname "$0")/.."
    go build -tags cuda -o "$dir/" ./cmd/fmmplan ./cmd/fmmexec ./bench
    go test -tags cuda -c -o "$dir/cuda.test" ./cuda
    cp bench/gpu.sh "$dir/"
}

# step NAME SECONDS COMMAND... runs to the end, and remembers a failure.
step() {
    local name=$1 limit=$2
    shift 2
    echo "== $name"
    timeout "$((limit * ${PATIENCE:-1}))" "$@" 2>&1 | tee "$dir/results/$name.txt" || failed+=("$name")
}

run() {
    local failed=() tool schedule
    mkdir -p "$dir/results"
    export FMMPLAN_CACHE=$dir/results/cache
    step tests 50 "$dir/cuda.test" -test.skip Calibration
    for tool in memcheck racecheck synccheck; do
        if command -v compute-sanitizer >/dev/null; then
            step "$tool" 30 compute-sanitizer --tool "$tool" --error-exitcode 1 "$dir/cuda.test" -test.run 'EveryTaskAnywhere/damped'
        else
            echo "== $tool: NOT RUN, since there is no compute-sanitizer"
        fi
    done
    step calibration 45 "$dir/fmmplan" calibrate -o "$dir/results/platform.yaml"
    step gpus 1 grep -A3 'gpus:' "$dir/results/platform.yaml"
    for schedule in static dynamic steal; do
        step "$schedule" 35 "$dir/bench" sphere --points "${POINTS:-1000000}" --schedule "$schedule" \
            --platform "${PLATFORM:-$dir/results/platform.yaml}"
    done
    [ ${#failed[@]} = 0 ] || { echo "FAILED: ${failed[*]}" >&2; exit 1; }
}

case $1 in
build | run) "$1" ;;
*) echo "usage: $0 build|run DIR" >&2 && exit 2 ;;
esac
