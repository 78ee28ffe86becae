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

// Wave is exp(-iκ s·y) for a direction s and for its opposite.
template <class T> struct Wave {
    Complex<T> forth, back;

    __device__ Wave(Quad<T> frequency, Quad<T> y, T damping, bool rough) {
        const T turns = fma(frequency.v[0], y.v[0], fma(frequency.v[1], y.v[1], frequency.v[2] * y.v[2]));
        back = turn(2 * turns, rough);
        forth = {back.re, -back.im};
        if (damping != 0) {
            const T gain = exp(damping * turns);
            forth = forth * gain, back = back * (1 / gain);
        }
    }
};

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
    const bool rough = a.rough;
    const Complex<T> slope = {damping, T(-2 * pi)}; // of the exponent, for each turn
    Complex<T> forth = {}, back = {};
    for (int done = 0; done < p.count; done += threads) {
        const int n = min(threads, p.count - done);
        __syncthreads();
        if (int(threadIdx.x) < n) {
            const Index j = p.first + done + threadIdx.x;
            places[threadIdx.x] = place<T>(a.points, j, p, false);
            const double *first = a.values.data + Index(blockIdx.y) * 2 * shape.in * a.values.stride + j;
            for (int c = 0; c < 4; c++) strengths[c][threadIdx.x] = strength<T>(first, a.values.stride, shape.in, c, p.rho);
        }
        __syncthreads();
        Complex<T> sum[2] = {};
        for (int j = 0; j < n && pair < pairs; j++) {
            const Wave<T> wave(f, places[j], damping, rough);
            Complex<T> u = strengths[0][j], v = u;
            if (shape.in > 1) {
                const Complex<T> dipole = slope * (strengths[1][j] * f.v[0] + strengths[2][j] * f.v[1] + strengths[3][j] * f.v[2]);
                u = u + dipole, v = v - dipole;
            }
            addProduct(sum[0], wave.forth, u);
            addProduct(sum[1], wave.back, v);
        }
        forth = forth + sum[0], back = back + sum[1];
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
    const bool rough = a.rough;
    const int pairs = a.pairs;
    Complex<double> total[4] = {};
    for (int done = 0; done < pairs; done += threads) {
        const int n = min(threads, pairs - done), pair = done + threadIdx.x, l = pair % 4;
        __syncthreads();
        if (pair < pairs) {
            const T *from = field + Index(pair / 4) * cell;
            frequencies[threadIdx.x] = frequencyOf<T>(a, pair);
            weights[threadIdx.x] = {{from[l], from[lanes + l], from[7 - l], from[lanes + 7 - l]}};
        }
        __syncthreads();
        Complex<T> sum[4] = {};
        for (int j = team.firstTerm(); j < n; j += team.members) {
            const Quad<T> f = frequencies[j], w = weights[j];
            const Wave<T> wave(f, y, damping, rough);
            const Complex<T> forth = wave.forth * Complex<T>{w.v[0], w.v[1]}, back = wave.back * Complex<T>{w.v[2], w.v[3]};
            sum[0] = sum[0] + (forth + back);
            if (shape.out == 1) continue;
#pragma unroll
            for (int axis = 0; axis < 3; axis++) sum[1 + axis] = sum[1 + axis] + (forth - back) * f.v[axis];
        }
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
