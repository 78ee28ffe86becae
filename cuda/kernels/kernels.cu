// The kernels of package cuda. Each takes the shape of the batch, and then its
// arguments as the file args.go declares them. The second
// dimension of a grid counts right-hand sides. No sum uses atomics, so a result
// has the same bits on every run.

#include "common.cuh"
#include "pairs.cuh"
#include "leaves.cuh"
#include "translate.cuh"
#include "resample.cuh"
#include "dense.cuh"

// A Move is a run of 8-byte words, at the same offset in a plane of either array.
struct Move { Index at, words; };

struct CopyArgs {
    const Move *moves;
    Index *host, *device;
    Index hostPlane, devicePlane, count;
    Index rows;     // planes for each right-hand side: 0 for one, 1 and 2 for those of sources and targets
    Index outwards;
};

// copyPieces moves any number of scattered pieces to or from pinned host memory in one launch.
DEVICE void copyPieces(const CopyArgs &a, Shape shape) {
    constexpr int inFlight = 8;
    const Index planes = shape.rhs * (a.rows == 0 ? 1 : 2 * (a.rows == 1 ? shape.in : shape.out));
    for (Index m = blockIdx.x; m < a.count * planes; m += gridDim.x) {
        const Move move = a.moves[m % a.count];
        Index *host = a.host + m / a.count * a.hostPlane + move.at, *device = a.device + m / a.count * a.devicePlane + move.at;
        const Index *from = a.outwards ? device : host;
        Index *to = a.outwards ? host : device;
        for (Index i = threadIdx.x; i < move.words; i += inFlight * threads) {
            Index words[inFlight];
#pragma unroll
            for (int q = 0; q < inFlight; q++) if (i + q * threads < move.words) words[q] = from[i + q * threads];
#pragma unroll
            for (int q = 0; q < inFlight; q++) if (i + q * threads < move.words) to[i + q * threads] = words[q];
        }
    }
}

#define ENTRY(name, body, Args) \
    extern "C" __global__ void __launch_bounds__(threads) name(Index rhs, Index in, Index out, const Args args) { \
        body(args, Shape{int(rhs), int(in), int(out)}); \
    }
#define KERNEL(name, Args) ENTRY(name##32, name<float>, Args) ENTRY(name##64, name<double>, Args)

ENTRY(transfer, copyPieces, CopyArgs)
KERNEL(pairs, PairArgs)
KERNEL(pairsByFour, PairArgs)
KERNEL(derivativePairs, PairArgs)
KERNEL(emit, LeafArgs)
KERNEL(receive, LeafArgs)
KERNEL(translate, TranslateArgs)
KERNEL(resampleFirst, ResampleArgs)
KERNEL(resampleSecond, ResampleArgs)
KERNEL(multiply, MultiplyArgs)
KERNEL(collect, CollectArgs)
KERNEL(spread, ClassArgs)
KERNEL(absorb, ClassArgs)
