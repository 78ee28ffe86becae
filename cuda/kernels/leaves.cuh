// The leaves of plane-wave levels. Lanes l and 7-l are opposite directions, and
// share a sine and a cosine.

struct LeafArgs {
    const Patch *patches;
    const void *frequencies;
    void *field;
    Planes points, values;
    Index plane, pairs; // from one right-hand side of the field to the next; of opposite directions
    Index rough;
    double damping;
};

// Wave is exp(-iκ s·y) = even - i·odd for a direction s, and so even + i·odd for its
// opposite. Without damping both are real.
template <class T, bool damped> struct Wave {
    Complex<T> even, odd;

    __device__ Wave(Quad<T> frequency, Quad<T> y, T damping, bool rough) {
        const T turns = fma(frequency.v[0], y.v[0], fma(frequency.v[1], y.v[1], frequency.v[2] * y.v[2]));
        const Complex<T> z = turn(2 * turns, rough);
        even = {z.re}, odd = {z.im};
        if (damped) {
            const T gain = exp(damping * turns), cosh = (gain + 1 / gain) / 2, sinh = (gain - 1 / gain) / 2;
            even = {z.re * cosh, -z.im * sinh}, odd = {z.im * cosh, z.re * sinh};
        }
    }

    // add is addProduct for one of the two parts.
    static __device__ void add(Complex<T> &sum, Complex<T> part, Complex<T> z) {
        sum = {fma(part.re, z.re, sum.re), fma(part.re, z.im, sum.im)};
        if (damped) sum = {fma(-part.im, z.im, sum.re), fma(part.im, z.re, sum.im)};
    }
};

template <class T> DEVICE Complex<T> timesI(Complex<T> z) { return {-z.im, z.re}; }

// eachForm runs a loop with three constants: whether there is damping, whether sines may be rough, and a third.
template <class T, class Loop> DEVICE void eachForm(const LeafArgs &a, bool third, Loop loop) {
    specialise(a.damping != 0, [&](auto damped) {
        specialise(sizeof(T) == 4 && a.rough, [&](auto rough) { specialise(third, [&](auto c) { loop(damped, rough, c); }); });
    });
}

template <class T> DEVICE Quad<T> frequencyOf(const LeafArgs &a, int pair) {
    const T *f = (const T *)a.frequencies + Index(pair / 4) * 3 * lanes + pair % 4;
    return {{f[0], f[lanes], f[2 * lanes], 0}};
}

// emit sets the outgoing fields of leaves. A thread has one pair of directions.
template <class T> DEVICE void emit(const LeafArgs &a, Shape shape) {
    __shared__ Quad<T> places[threads];
    __shared__ Complex<T> strengths[4][threads];

    const int pairs = a.pairs, blocks = (pairs + threads - 1) / threads, pair = blockIdx.x % blocks * threads + threadIdx.x;
    const Patch &p = a.patches[blockIdx.x / blocks];
    const Quad<T> f = frequencyOf<T>(a, min(pair, pairs - 1));
    const T damping = a.damping;
    const Complex<T> slope = {damping, T(-2 * pi)}; // of the exponent, for each turn
    Complex<T> forth = {}, back = {};
    for (int done = 0; done < p.count; done += threads) {
        const int n = min(threads, p.count - done);
        __syncthreads();
        if (int(threadIdx.x) < n) {
            const Index j = p.first + done + threadIdx.x;
            places[threadIdx.x] = place<T>(a.points, j, p, false);
            const double *first = a.values.data + Index(blockIdx.y) * 2 * shape.in * a.values.stride + j;
            for (int c = 0; c < (shape.in > 1 ? 4 : 1); c++) strengths[c][threadIdx.x] = strength<T>(first, a.values.stride, shape.in, c, p.rho);
        }
        __syncthreads();
        Complex<T> even = {}, odd = {};
        eachForm<T>(a, shape.in > 1, [&](auto damped, auto rough, auto dipoles) {
#pragma unroll 4
            for (int j = pair < pairs ? 0 : n; j < n; j++) {
                const Wave<T, decltype(damped){}> wave(f, places[j], damping, rough);
                wave.add(even, wave.even, strengths[0][j]), wave.add(odd, wave.odd, strengths[0][j]);
                if (!dipoles) continue;
                const Complex<T> d = timesI(slope * (strengths[1][j] * f.v[0] + strengths[2][j] * f.v[1] + strengths[3][j] * f.v[2]));
                wave.add(even, wave.odd, d * T(-1)), wave.add(odd, wave.even, d);
            }
        });
        forth = forth + (even - timesI(odd)), back = back + (even + timesI(odd));
    }
    if (pair >= pairs) return;
    T *to = (T *)a.field + blockIdx.y * a.plane + p.to + Index(pair / 4) * cell;
    const int l = pair % 4;
    to[l] = forth.re, to[lanes + l] = forth.im, to[7 - l] = back.re, to[lanes + 7 - l] = back.im;
}

// receive sets the far sums of a patch from its leaf's incoming field. It is the
// transpose of emit, in a frame that negates the points.
template <class T> DEVICE void receive(const LeafArgs &a, Shape shape) {
    __shared__ Quad<T> frequencies[threads], weights[threads];

    const Patch &p = a.patches[blockIdx.x];
    const Team team(p.count);
    const Quad<T> y = place<T>(a.points, p.first + team.point, p, false);
    const T *field = (const T *)a.field + blockIdx.y * a.plane + p.from;
    const T damping = a.damping;
    const int pairs = a.pairs;
    Complex<double> total[4] = {};
    for (int done = 0; done < pairs; done += threads) {
        const int n = min(threads, pairs - done), pair = done + threadIdx.x, l = pair % 4;
        __syncthreads();
        if (pair < pairs) {
            const T *from = field + Index(pair / 4) * cell;
            frequencies[threadIdx.x] = frequencyOf<T>(a, pair);
            const Complex<T> forth = {from[l], from[lanes + l]}, back = {from[7 - l], from[lanes + 7 - l]};
            const Complex<T> even = forth + back, odd = timesI(back - forth);
            weights[threadIdx.x] = {{even.re, even.im, odd.re, odd.im}};
        }
        __syncthreads();
        const Span own = team.terms(n);
        Complex<T> sum[4] = {};
        eachForm<T>(a, shape.out > 1, [&](auto damped, auto rough, auto gradient) {
#pragma unroll 4
            for (int j = own.lo; j < own.hi; j++) {
                const Quad<T> f = frequencies[j], w = weights[j];
                const Complex<T> even = {w.v[0], w.v[1]}, odd = {w.v[2], w.v[3]};
                const Wave<T, decltype(damped){}> wave(f, y, damping, rough);
                wave.add(sum[0], wave.even, even), wave.add(sum[0], wave.odd, odd);
                if (!gradient) continue;
                Complex<T> difference = {}; // of the two directions' terms
                wave.add(difference, wave.even, timesI(odd)), wave.add(difference, wave.odd, timesI(even) * T(-1));
#pragma unroll
                for (int axis = 0; axis < 3; axis++) sum[1 + axis] = sum[1 + axis] + difference * f.v[axis];
            }
        });
#pragma unroll
        for (int c = 0; c < 4; c++) total[c] = total[c] + widen(sum[c]);
    }
    const Index stride = a.values.stride;
    double *to = a.values.data + Index(blockIdx.y) * 2 * shape.out * stride + p.first;
    team.write(to, stride, total[0]);
    if (shape.out == 1) return;
    const Complex<double> slope = Complex<double>{a.damping, -2 * pi} * p.gradientScale;
#pragma unroll
    for (int c = 1; c < 4; c++) team.write(to + 2 * c * stride, stride, total[c] * slope);
}
