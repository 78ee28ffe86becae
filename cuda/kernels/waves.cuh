// Translation and resampling of plane waves.

struct Link { int source, offset; };

struct TranslateArgs {
    const int *first; // the links of the i-th target are first[i] to first[i+1], less first[0]
    const Link *links;
    const void *table, *from;
    void *to;         // of the first target
    Index fromPlane, toPlane, pitch, offsets, tileCells, targets, firstCell, endCell;
};

// translate sums diagonal translations. A block takes two cells for 32
// neighbouring targets, which share their sources and operators in the first-level cache.
template <class T> DEVICE void translate(const TranslateArgs &a, Shape) {
    constexpr int perBlock = threads / 4;
    const unsigned blocks = (a.targets + perBlock - 1) / perBlock;
    const Index target = blockIdx.x % blocks * perBlock + threadIdx.x / 4;
    const int c = 2 * (a.firstCell / 2 + blockIdx.x / blocks) + threadIdx.x / 2 % 2, tile = a.tileCells;
    if (target >= a.targets || c < a.firstCell || c >= a.endCell) return;

    // Every other target loads the imaginary parts first, so that neighbours use different banks.
    const int half = threadIdx.x % 2 * 4, one = target % 2 * lanes, other = lanes - one;
    const T *from = (const T *)a.from + blockIdx.y * a.fromPlane + c * cell + half;
    const T *table = (const T *)a.table + (c / tile * tile * a.offsets + c % tile) * cell + half;
    const Index pitch = a.pitch;
    const Link *links = a.links + (a.first[target] - a.first[0]);
    const int n = a.first[target + 1] - a.first[target];
    Quad<T> re = {}, im = {};
#pragma unroll 4
    for (int i = 0; i < n; i++) {
        const Link link = links[i];
        const T *source = from + link.source * pitch, *op = table + Index(link.offset) * (tile * cell);
        const Quad<T> s = loadQuad(source + one), t = loadQuad(source + other), o = loadQuad(op + one), p = loadQuad(op + other);
#pragma unroll
        for (int l = 0; l < 4; l++) {
            re.v[l] = fma(-t.v[l], p.v[l], fma(s.v[l], o.v[l], re.v[l]));
            im.v[l] = fma(t.v[l], o.v[l], fma(s.v[l], p.v[l], im.v[l]));
        }
    }
    if (one) re = {{-re.v[0], -re.v[1], -re.v[2], -re.v[3]}};
    T *to = (T *)a.to + blockIdx.y * a.toPlane + target * pitch + c * cell + half;
    storeQuad(to, re), storeQuad(to + lanes, im);
}

// A Sum is a place to write and its terms. A term is a place to read, and the
// offset of the shift or the signs that go with it.
struct Sum { Index to; int first, count; };
struct Term { Index from, factors; };

// ResampleArgs describes products by lanes, c(i,j) = Σ_p a(i,p)·b(p,j), of a matrix
// of groups and matrices of cells.
struct ResampleArgs {
    const Sum *sums;
    const Term *terms;
    const void *a, *b, *shifts; // shifts may be null
    void *c;
    Index aRow, aCol, bRow, bCol, cRow, cCol, bPlane, cPlane;
    Index count, rows, cols, depth, add;
};

template <class T> DEVICE void butterfly(T (&z)[cell]) {
#pragma unroll
    for (int bit = 1; bit < lanes; bit *= 2) {
#pragma unroll
        for (int l = 0; l < cell; l++) {
            if (l & bit) continue;
            const T x = z[l], y = z[l | bit];
            z[l] = x + y, z[l | bit] = x - y;
        }
    }
}

template <class T> DEVICE void shift(T (&z)[cell], const T *factors) {
    T f[cell];
    load(f, factors);
#pragma unroll
    for (int l = 0; l < lanes; l++) {
        const Complex<T> w = Complex<T>{z[l], z[lanes + l]} * Complex<T>{f[l], f[lanes + l]};
        z[l] = w.re, z[lanes + l] = w.im;
    }
}

// resample gives a thread a few rows of one column, in registers. The first of the
// two products of a move shifts its input and splits it into parity classes. The
// second joins the classes of its output, shifts it and sums over its terms.
template <class T, bool first> DEVICE void resample(const ResampleArgs &args) {
    constexpr int height = 16 / sizeof(T);
    const ResampleArgs a = args;
    const unsigned tiles = (a.rows + height - 1) / height, cols = a.cols, count = a.count;
    if (threadNumber() >= a.count * tiles * cols) return;
    // With one column, a warp of the second product shares its rows of the large matrix.
    const unsigned number = threadNumber(), j = number % cols, rest = number / cols;
    const bool across = !first && cols == 1;
    const Sum sum = a.sums[across ? rest % count : rest / tiles];
    const int row = (across ? rest / count : rest % tiles) * height, last = int(a.rows) - 1;
    const T *shifts = (const T *)a.shifts;

    for (int t = 0; t < sum.count; t++) {
        const Term term = a.terms[sum.first + t];
        const T *b = (const T *)a.b + blockIdx.y * a.bPlane + term.from;
        T c[height][cell] = {};
        for (int p = 0; p < a.depth; p++) {
            const Index at = p * a.bRow + j * a.bCol;
            T z[cell];
            load(z, b + at);
            if (first && shifts) shift(z, shifts + term.factors + at);
            if (first) butterfly(z);
#pragma unroll
            for (int i = 0; i < height; i++) {
                T f[lanes];
                load(f, (const T *)a.a + min(row + i, last) * a.aRow + p * a.aCol);
#pragma unroll
                for (int l = 0; l < cell; l++) c[i][l] = fma(f[l % lanes], z[l], c[i][l]);
            }
        }
#pragma unroll
        for (int i = 0; i < height; i++) {
            if (row + i > last) break;
            const Index at = (row + i) * a.cRow + j * a.cCol;
            T *to = (T *)a.c + blockIdx.y * a.cPlane + sum.to + at;
            if (!first) butterfly(c[i]);
            if (!first && shifts) shift(c[i], shifts + term.factors + at);
            if (!first && (a.add || t > 0)) {
                T before[cell];
                load(before, to);
#pragma unroll
                for (int l = 0; l < cell; l++) c[i][l] += before[l];
            }
            store(to, c[i]);
        }
    }
}

template <class T> DEVICE void resampleFirst(const ResampleArgs &a, Shape) { resample<T, true>(a); }
template <class T> DEVICE void resampleSecond(const ResampleArgs &a, Shape) { resample<T, false>(a); }
