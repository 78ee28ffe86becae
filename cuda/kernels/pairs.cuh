// Sums of g(r) = exp(iKr)/r: the near field, and the leaves of dense levels.

struct PairArgs {
    const Patch *patches;
    const Span *runs;
    Planes targets, sources, strengths, sums;
    // If one of these is not 0, that side is the check points of a dense level: they
    // are in the frame already, have one component, and their right-hand sides lie so far apart.
    Index targetPlane, sourcePlane;
    Index rough;
};

// inverseRoot is for normal numbers, which spares the scaling of the others.
DEVICE float inverseRoot(float x) {
#ifdef __CUDA_ARCH__
    asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
#else
    return rsqrt(x);
#endif
}

DEVICE double inverseRoot(double x) { return rsqrt(x); }

// green returns g and sets r and 1/r, all 0 for a point and itself.
template <class T> DEVICE Complex<T> green(T square, T halfTurns, T decay, bool rough, T &r, T &inverse) {
    const T least = sizeof(T) == 4 ? 0x1p-126 : 0x1p-1022;
    inverse = square >= least ? inverseRoot(square) : T(0);
    r = square * inverse;
    if (!rough) r = fma(fma(-r, r, square), inverse / 2, r);
    return turn(halfTurns * r, rough) * (decay == 0 ? inverse : inverse * exp(-decay * r));
}

// sumPairs does one patch for a few right-hand sides, or with derivatives for one.
template <class T, int columns, bool derivatives> DEVICE void sumPairs(const PairArgs &a, Shape shape) {
    constexpr int values = derivatives ? 4 : columns;
    constexpr int room = (values == 1 ? 16 : 8) / sizeof(T) * threads;
    __shared__ Quad<T> places[room];
    __shared__ Complex<T> strengths[room][values];

    const Patch &p = a.patches[blockIdx.x];
    const int in = a.sourcePlane ? 1 : shape.in, out = a.targetPlane ? 1 : shape.out;
    const Index inPlane = a.sourcePlane ? a.sourcePlane : 2 * in * a.strengths.stride;
    const Index outPlane = a.targetPlane ? a.targetPlane : 2 * out * a.sums.stride;
    const int firstRHS = blockIdx.y * columns, sources = p.sources;
    const T halfTurns = p.halfTurns, decay = p.decay, k = p.halfTurns * pi;
    const bool rough = sizeof(T) == 4 && a.rough;
    const Team team(p.count);
    const Quad<T> target = place<T>(a.targets, p.first + team.point, p, a.targetPlane);

    Complex<double> total[values] = {};
    const Span *run = a.runs + p.firstRun;
    int within = threadIdx.x;
    for (int done = 0; done < sources; done += room) {
        const int n = min(room, sources - done);
        __syncthreads();
        for (int i = threadIdx.x; i < n; i += threads, within += threads) {
            for (; within >= run->hi - run->lo; run++) within -= run->hi - run->lo;
            const Index j = run->lo + within;
            places[i] = place<T>(a.sources, j, p, a.sourcePlane);
#pragma unroll
            for (int v = 0; v < values; v++) {
                const int r = derivatives ? firstRHS : min(firstRHS + v, shape.rhs - 1);
                strengths[i][v] =
                    strength<T>(a.strengths.data + p.from + r * inPlane + j, a.strengths.stride, in, derivatives ? v : 0, p.rho);
            }
        }
        __syncthreads();

        const Span own = team.terms(n);
        Complex<T> sum[values] = {};
        specialise(decay == 0 && (rough || sizeof(T) == 8), [&](auto usual) {
            const T loss = usual ? 0 : decay;
#pragma unroll 4
            for (int j = own.lo; j < own.hi; j++) {
                const Quad<T> source = places[j];
                const T d[3] = {target.v[0] - source.v[0], target.v[1] - source.v[1], target.v[2] - source.v[2]};
                T r, inverse;
                const Complex<T> g = green(fma(d[0], d[0], fma(d[1], d[1], d[2] * d[2])), halfTurns, loss, usual ? sizeof(T) == 4 : rough, r, inverse);
                const Complex<T> *u = strengths[j];
                if constexpr (derivatives) { // as sumDerivatives in package kernels
                    const T q = inverse * inverse, m[3] = {d[0] * q, d[1] * q, d[2] * q};
                    const Complex<T> epsilon = {1 + loss * r, -k * r}, s = u[1] * m[0] + u[2] * m[1] + u[3] * m[2];
                    const Complex<T> w = u[0] + epsilon * s;
                    addProduct(sum[0], g, w);
                    if (out == 1) continue;
                    const Complex<T> along = g * epsilon * q, radial = g * (epsilon * (w + s) + s);
#pragma unroll
                    for (int axis = 0; axis < 3; axis++) {
                        addProduct(sum[1 + axis], along, u[1 + axis]);
                        sum[1 + axis] = sum[1 + axis] - radial * m[axis];
                    }
                } else {
#pragma unroll
                    for (int v = 0; v < values; v++) addProduct(sum[v], g, u[v]);
                }
            }
        });
#pragma unroll
        for (int v = 0; v < values; v++) total[v] = total[v] + widen(sum[v]);
    }

    double *to = a.sums.data + p.to + firstRHS * outPlane + p.first;
#pragma unroll
    for (int v = 0; v < values; v++) {
        if (v >= (derivatives ? out : shape.rhs - firstRHS)) break;
        team.write(to + v * (derivatives ? 2 * a.sums.stride : outPlane), a.sums.stride,
                   total[v] * (derivatives && v > 0 ? p.gradientScale : p.potentialScale));
    }
}

template <class T> DEVICE void pairs(const PairArgs &a, Shape s) { sumPairs<T, 1, false>(a, s); }
template <class T> DEVICE void pairsByFour(const PairArgs &a, Shape s) { sumPairs<T, 4, false>(a, s); }
template <class T> DEVICE void derivativePairs(const PairArgs &a, Shape s) { sumPairs<T, 1, true>(a, s); }
