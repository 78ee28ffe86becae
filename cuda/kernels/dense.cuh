// Dense levels, whose fields are rows of interleaved real and imaginary parts.

// A Panel is up to 64 rows that one real matrix multiplies. Depth and width are multiples of 8.
struct Panel { const void *matrix; int depth, width, first, rows; };
struct Row { Index from, signs, to; };

struct MultiplyArgs {
    const Panel *panels;
    const Row *rows;
    const void *from, *signs; // signs may be null
    void *to;
    Index fromPlane, toPlane;
    Index wideFrom, wideTo;   // that side is float64 whatever the matrix is
};

// multiply does one panel in tiles of 32 columns. A thread keeps 4 by 4 results.
template <class T> DEVICE void multiply(const MultiplyArgs &a, Shape) {
    constexpr int height = 64, breadth = 32, step = 8;
    alignas(16) __shared__ T left[step][height + 4];
    alignas(16) __shared__ T right[step][breadth];

    const Panel panel = a.panels[blockIdx.x];
    const int t = threadIdx.x, i = t / 8 * 4, j = t % 8 * 4;
    const Row own = a.rows[panel.first + min(t / 2, panel.rows - 1)]; // of which this thread fetches half
    for (int column = 0; column < panel.width; column += breadth) {
        T c[4][4] = {};
        for (int p = 0; p < panel.depth; p += step) {
            const int k = t % 2 * 4;
            const Index at = blockIdx.y * a.fromPlane + own.from + p + k;
            Quad<T> x, signs = {{1, 1, 1, 1}}, y = {};
            if (a.wideFrom) {
                const Quad<double> w = loadQuad((const double *)a.from + at);
                x = {{T(w.v[0]), T(w.v[1]), T(w.v[2]), T(w.v[3])}};
            } else {
                x = loadQuad((const T *)a.from + at);
            }
            if (a.signs) signs = loadQuad((const T *)a.signs + own.signs + p + k);
            if (t < 8 * step && column + j < panel.width) y = loadQuad((const T *)panel.matrix + (p + t / 8) * panel.width + column + j);
            __syncthreads();
#pragma unroll
            for (int q = 0; q < 4; q++) left[k + q][t / 2] = x.v[q] * signs.v[q];
            if (t < 8 * step) storeQuad(&right[t / 8][j], y);
            __syncthreads();
            if (i >= panel.rows) continue;
#pragma unroll
            for (int q = 0; q < step; q++) {
                const Quad<T> l = loadQuad(&left[q][i]), r = loadQuad(&right[q][j]);
#pragma unroll
                for (int e = 0; e < 16; e++) c[e / 4][e % 4] = fma(l.v[e / 4], r.v[e % 4], c[e / 4][e % 4]);
            }
        }
#pragma unroll
        for (int q = 0; q < 4; q++) {
            if (i + q >= panel.rows || column + j >= panel.width) break;
            const Index at = blockIdx.y * a.toPlane + a.rows[panel.first + i + q].to + column + j;
            if (a.wideTo) {
                storeQuad((double *)a.to + at, Quad<double>{{c[q][0], c[q][1], c[q][2], c[q][3]}});
            } else {
                storeQuad((T *)a.to + at, Quad<T>{{c[q][0], c[q][1], c[q][2], c[q][3]}});
            }
        }
    }
}

// A Product is a row that multiply has written, and the signs that mirror it into place.
struct Product { Index from; int signs, width; };

struct CollectArgs {
    const Sum *sums;
    const Product *products;
    const void *from, *signs;
    void *to;
    Index fromPlane, toPlane, count, width, add;
};

// collect sums the products that belong to each field, in the order of their list.
template <class T> DEVICE void collect(const CollectArgs &a, Shape) {
    const Index quads = a.width / 4, j = threadNumber() % quads * 4;
    if (threadNumber() >= a.count * quads) return;
    const Sum sum = a.sums[threadNumber() / quads];
    T *to = (T *)a.to + blockIdx.y * a.toPlane + sum.to + j;
    const T *from = (const T *)a.from + blockIdx.y * a.fromPlane + j, *signs = (const T *)a.signs + j;
    Quad<T> total = {};
    if (a.add) total = loadQuad(to);
    for (int t = 0; t < sum.count; t++) {
        const Product p = a.products[sum.first + t];
        if (j >= p.width) continue;
        const Quad<T> x = loadQuad(from + p.from), s = loadQuad(signs + p.signs);
#pragma unroll
        for (int q = 0; q < 4; q++) total.v[q] = fma(x.v[q], s.v[q], total.v[q]);
    }
    storeQuad(to, total);
}

// ClassArgs describes dense fields and, in scratch, two cells for each of their slots.
struct ClassArgs {
    const Index *fields;
    const int *members; // for each slot and class, the member of the basis or -1
    void *field, *cells;
    Index fieldPlane, cellPlane, count, places;
};

// classes moves coefficients to the cells that a radiation matrix takes, or adds
// those that its transpose gave: see radiate and absorb in package exec.
template <class T, bool up> DEVICE void classes(const ClassArgs &a) {
    if (threadNumber() >= a.count * a.places) return;
    const Index box = threadNumber() / a.places;
    const int place = threadNumber() % a.places, member = a.members[place], parity = place % lanes;
    T *at = (T *)a.cells + blockIdx.y * a.cellPlane + 4 * (box * a.places + place - parity) + parity;
    Complex<T> *field = (Complex<T> *)((T *)a.field + blockIdx.y * a.fieldPlane + a.fields[box]);
    if (up) {
        const Complex<T> z = member < 0 ? Complex<T>{} : field[member];
        at[0] = z.re, at[lanes] = z.im, at[cell] = -z.im, at[cell + lanes] = z.re;
    } else if (member >= 0) {
        const T opposite = (parity ^ parity >> 1 ^ parity >> 2) & 1 ? -1 : 1;
        field[member] = field[member] + Complex<T>{at[0] - at[cell + lanes], at[lanes] + at[cell]} * opposite;
    }
}

template <class T> DEVICE void spread(const ClassArgs &a, Shape) { classes<T, true>(a); }
template <class T> DEVICE void absorb(const ClassArgs &a, Shape) { classes<T, false>(a); }
