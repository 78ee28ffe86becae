// Translation of plane waves. Its speed is that of the first-level cache, so a warp takes a
// band of neighbouring targets, and loads a source once for all of them that need it.

constexpr int band = 8;

// A Fan has the operators from one source to the targets of a band, or -1. Mirror images of
// an offset share a place in the table: an operator is 32 times that place, plus the lane to flip by.
struct alignas(16) Fan { int operators[band]; };

// Strip is what one thread has of a tile: one lane of so many cells, each four after the last.
// The threads of the upper half of a warp swap the real and the imaginary part, so as to load from
// other banks. Their part of the table is conjugated, which swaps the parts of the product too.
template <class T> struct alignas(16) Strip {
    static constexpr int cells = 8 / sizeof(T);
    Complex<T> v[cells];
};

DEVICE Strip<float> fetchStrip(const float *from) {
    const float4 q = __ldg((const float4 *)from);
    return {{{q.x, q.y}, {q.z, q.w}}};
}

DEVICE Strip<double> fetchStrip(const double *from) {
    const double2 z = __ldg((const double2 *)from);
    return {{{z.x, z.y}}};
}

struct TranslateArgs {
    const int *first;   // the fans of the i-th band are first[i] to first[i+1]
    const int *sources; // of each fan, and two more
    const Fan *fans;
    const void *table;  // strips, by tile, place and thread
    const void *from;
    void *to;           // of the first target
    Index fromPlane, toPlane, pitch, places, targets, firstCell, endCell;
};

template <class T> DEVICE void translate(const TranslateArgs &a, Shape) {
    constexpr int cells = Strip<T>::cells, tileCells = 4 * cells;
    const unsigned bands = (a.targets + band - 1) / band, warps = threads / 32, blocks = (bands + warps - 1) / warps;
    // The exchange tells the compiler that a warp's branches agree.
    const unsigned own = blockIdx.x % blocks * warps + __shfl_sync(wholeWarp, threadIdx.x / 32, 0);
    if (own >= bands) return;
    const int tile = a.firstCell / tileCells + blockIdx.x / blocks, thread = threadIdx.x % 32, pitch = a.pitch * sizeof(T);
    const int firstCell = tile * tileCells + thread / lanes, one = thread / 16 * lanes + thread % lanes, other = one ^ lanes;
    const T *table = settled((const T *)((const Strip<T> *)a.table + tile * a.places * 32));

    const T *from[cells][2];
#pragma unroll
    for (int c = 0; c < cells; c++) {
        const T *at = (const T *)a.from + blockIdx.y * a.fromPlane + min(max(Index(firstCell + 4 * c), a.firstCell), a.endCell - 1) * cell;
        from[c][0] = settled(at + one), from[c][1] = settled(at + other);
    }
    const auto fetchSource = [&](int box) {
        Strip<T> s;
#pragma unroll
        for (int c = 0; c < cells; c++) s.v[c] = {__ldg(after(from[c][0], box, pitch)), __ldg(after(from[c][1], box, pitch))};
        return s;
    };

    Strip<T> sums[band] = {};
    int at = a.first[own];
    const int end = a.first[own + 1];
    if (at < end) {
        Strip<T> next = fetchSource(a.sources[at]);
        int box = a.sources[at + 1];
#pragma unroll 1
        for (; at < end; at++) {
            const Strip<T> source = next;
            const Fan fan = a.fans[at];
            next = fetchSource(box), box = a.sources[at + 2];
#pragma unroll
            for (int t = 0; t < band; t++) {
                if (fan.operators[t] < 0) continue;
                const Strip<T> factor = fetchStrip(after(table, fan.operators[t] ^ thread, 16));
#pragma unroll
                for (int c = 0; c < cells; c++) addProduct(sums[t].v[c], source.v[c], factor.v[c]);
            }
        }
    }
    const int targets = a.targets - own * band;
#pragma unroll
    for (int c = 0; c < cells; c++) {
        if (firstCell + 4 * c < a.firstCell || firstCell + 4 * c >= a.endCell) continue;
        T *to = (T *)a.to + blockIdx.y * a.toPlane + own * band * a.pitch + (firstCell + 4 * c) * cell;
#pragma unroll
        for (int t = 0; t < band; t++, to += a.pitch) if (t < targets) to[one] = sums[t].v[c].re, to[other] = sums[t].v[c].im;
    }
}
