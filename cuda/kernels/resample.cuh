// Resampling of plane waves between levels, as two products by lanes.

// A Sum is a place to write and its terms. A term is a place to read, and the
// offset of the shift that goes with it.
struct Sum { Index to; int first, count; };
struct Term { Index from, factors; };

// ResampleArgs describes c(i,j) = Σ_p a(i,p)·b(p,j) for a matrix of groups and matrices
// of cells. The rows of a follow each other, and a few more than there are may be read.
struct ResampleArgs {
    const Sum *sums;
    const Term *terms;
    const void *a, *b, *shifts; // shifts may be null
    void *c;
    Index aCol, bRow, bCol, cRow, cCol, bPlane, cPlane;
    Index count, rows, cols, depth, add;
};

// A thread of each product keeps so many bytes of rows for each of its lanes.
constexpr int firstBytes = 32, secondBytes = 16;

// Half is what one thread has of a cell: four lanes. Its neighbour has the other four,
// so that the two load whole sectors.
template <class T> struct Half { Complex<T> v[4]; };

template <class T> DEVICE Half<T> join(Quad<T> re, Quad<T> im) {
    return {{{re.v[0], im.v[0]}, {re.v[1], im.v[1]}, {re.v[2], im.v[2]}, {re.v[3], im.v[3]}}};
}

template <class T> DEVICE Half<T> fetchHalf(const T *from) { return join(fetchQuad(from), fetchQuad(from + lanes)); }

template <class T> DEVICE void storeHalf(T *to, const Half<T> &z) {
    storeQuad(to, Quad<T>{{z.v[0].re, z.v[1].re, z.v[2].re, z.v[3].re}});
    storeQuad(to + lanes, Quad<T>{{z.v[0].im, z.v[1].im, z.v[2].im, z.v[3].im}});
}

// butterfly turns lanes into parity classes, or back. A whole warp must call it.
template <class T> DEVICE void butterfly(Half<T> &z) {
    const Complex<T> a = z.v[0] + z.v[1], b = z.v[0] - z.v[1], c = z.v[2] + z.v[3], d = z.v[2] - z.v[3];
    z = {{a + c, b + d, a - c, b - d}};
    const T sign = threadIdx.x % 2 ? -1 : 1;
    for (Complex<T> &w : z.v) w = {fma(sign, w.re, __shfl_xor_sync(wholeWarp, w.re, 1)), fma(sign, w.im, __shfl_xor_sync(wholeWarp, w.im, 1))};
}

template <class T> DEVICE void addScaled(Half<T> &sum, Quad<T> f, const Half<T> &z) {
#pragma unroll
    for (int l = 0; l < 4; l++) sum.v[l] = {fma(f.v[l], z.v[l].re, sum.v[l].re), fma(f.v[l], z.v[l].im, sum.v[l].im)};
}

template <class T> DEVICE void addProducts(Half<T> &sum, const Half<T> &a, const Half<T> &b) {
#pragma unroll
    for (int l = 0; l < 4; l++) addProduct(sum.v[l], a.v[l], b.v[l]);
}

// Tile places a pair of threads in three nested loops, the innermost first. The pairs
// beyond the end repeat the last, since a warp has to stay together.
struct Tile {
    unsigned inner, middle, outer, half;
    bool spare;

    __device__ Tile(unsigned inners, unsigned middles, unsigned outers) : half(threadIdx.x % 2 * 4) {
        const unsigned pair = threadNumber() / 2, last = inners * middles * outers - 1, at = min(pair, last);
        inner = at % inners, middle = at / inners % middles, outer = at / inners / middles, spare = pair > last;
    }
};

// resampleFirst shifts its input and splits it into parity classes. Each sum has one
// term. A thread keeps some adjacent rows of one column.
template <class T> DEVICE void resampleFirst(const ResampleArgs &a, Shape) {
    constexpr int height = firstBytes / sizeof(T);
    const int rows = a.rows, depth = a.depth;
    const Tile tile(a.cols, (rows + height - 1) / height, a.count);
    const int j = tile.inner, row = tile.middle * height;
    const Term term = a.terms[tile.outer];
    const T *f = (const T *)a.a + row * lanes + tile.half;
    const T *b = (const T *)a.b + blockIdx.y * a.bPlane + term.from + j * a.bCol + tile.half;
    const T *shifts = (const T *)a.shifts + term.factors + j * a.bCol + tile.half;

    Half<T> c[height] = {};
    specialise(a.shifts != nullptr, [&](auto shifted) {
#pragma unroll 2
        for (int p = 0; p < depth; p++, f += a.aCol, b += a.bRow, shifts += a.bRow) {
            Half<T> z = fetchHalf(b);
            if (shifted) {
                const Half<T> unshifted = z;
                addProducts(z = {}, unshifted, fetchHalf(shifts));
            }
            butterfly(z);
#pragma unroll
            for (int i = 0; i < height; i++) addScaled(c[i], fetchQuad(f + i * lanes), z);
        }
    });
    T *to = (T *)a.c + blockIdx.y * a.cPlane + a.sums[tile.outer].to + row * a.cRow + j * a.cCol + tile.half;
#pragma unroll
    for (int i = 0; i < height; i++) if (row + i < rows && !tile.spare) storeHalf(to + i * a.cRow, c[i]);
}

// resampleSecond joins the classes of its output, and then shifts it and sums over its
// terms, or adds it to what is there. Neighbouring pairs of threads take the rows in turn.
template <class T> DEVICE void resampleSecond(const ResampleArgs &a, Shape) {
    constexpr int height = secondBytes / sizeof(T);
    const int rows = a.rows, depth = a.depth, step = (rows + height - 1) / height;
    const Tile tile(step, a.cols, a.count);
    const int row = tile.inner, j = tile.middle;
    const Sum sum = a.sums[tile.outer];
    const Index at = row * a.cRow + j * a.cCol + tile.half, apart = step * a.cRow;
    T *to = (T *)a.c + blockIdx.y * a.cPlane + sum.to + at;
    const auto inside = [&](int i) { return row + i * step < rows && !tile.spare; };

    Half<T> total[height] = {};
#pragma unroll
    for (int i = 0; i < height; i++) if (a.add && inside(i)) total[i] = join(loadQuad(to + i * apart), loadQuad(to + i * apart + lanes));
    for (int t = 0; __any_sync(wholeWarp, t < sum.count); t++) {
        const Term term = a.terms[sum.first + min(t, sum.count - 1)];
        const T *f = (const T *)a.a + row * lanes + tile.half;
        const T *b = (const T *)a.b + blockIdx.y * a.bPlane + term.from + j * a.bCol + tile.half;
        Half<T> c[height] = {};
#pragma unroll 2
        for (int p = t < sum.count ? depth : 0; p > 0; p--, f += a.aCol, b += a.bRow) {
            const Half<T> z = fetchHalf(b);
#pragma unroll
            for (int i = 0; i < height; i++) addScaled(c[i], fetchQuad(f + i * step * lanes), z);
        }
#pragma unroll
        for (int i = 0; i < height; i++) {
            butterfly(c[i]);
            if (!a.shifts) {
                addScaled(total[i], Quad<T>{{1, 1, 1, 1}}, c[i]);
            } else if (inside(i)) {
                addProducts(total[i], c[i], fetchHalf((const T *)a.shifts + term.factors + at + i * apart));
            }
        }
    }
#pragma unroll
    for (int i = 0; i < height; i++) if (inside(i)) storeHalf(to + i * apart, total[i]);
}
