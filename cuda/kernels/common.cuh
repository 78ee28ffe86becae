// What all kernels share. The layouts of fields and tables are those of package
// kernels: a group is 8 lanes, and a cell is a group of real parts and then one
// of imaginary parts. Offsets and strides count values.

typedef long long Index;

constexpr int threads = 128; // in every block
constexpr int lanes = 8, cell = 16;
constexpr unsigned wholeWarp = ~0u;
constexpr double pi = 3.14159265358979323846;

// Shape is the batch under way: its right-hand sides, and the components at a
// source (1, 3 or 4) and at a target (1 or 4).
struct Shape { int rhs, in, out; };

struct Span { int lo, hi; };

// Quad is what one thread loads with one instruction, or two in float64.
template <class T> struct alignas(16) Quad { T v[4]; };
template <class T> struct alignas(2 * sizeof(T)) Complex { T re, im; };

#define DEVICE static __device__ __forceinline__

template <class T> DEVICE Quad<T> loadQuad(const T *from) { return *(const Quad<T> *)from; }
template <class T> DEVICE void storeQuad(T *to, Quad<T> q) { *(Quad<T> *)to = q; }

// fetchQuad is loadQuad for memory that the kernel does not write.
DEVICE Quad<float> fetchQuad(const float *from) {
    const float4 q = __ldg((const float4 *)from);
    return {{q.x, q.y, q.z, q.w}};
}

DEVICE Quad<double> fetchQuad(const double *from) {
    const double2 p = __ldg((const double2 *)from), q = __ldg((const double2 *)from + 1);
    return {{p.x, p.y, q.x, q.y}};
}

// settled is a pointer that the compiler keeps as it is. It would otherwise work out each address in a loop from its parts.
template <class P> DEVICE P *settled(P *pointer) {
#ifdef __CUDA_ARCH__
    asm("" : "+l"(pointer));
#endif
    return pointer;
}

template <class P> DEVICE P *after(P *pointer, unsigned count, unsigned bytes) { return (P *)((const char *)pointer + size_t(count) * bytes); }

template <bool value> struct Constant {
    __device__ constexpr operator bool() const { return value; }
};

// specialise compiles a loop twice, with a condition as a constant, and runs the one that applies.
template <class Loop> DEVICE void specialise(bool condition, Loop loop) {
    if (condition) {
        loop(Constant<true>());
    } else {
        loop(Constant<false>());
    }
}

template <class T> DEVICE Complex<T> operator+(Complex<T> a, Complex<T> b) { return {a.re + b.re, a.im + b.im}; }
template <class T> DEVICE Complex<T> operator-(Complex<T> a, Complex<T> b) { return {a.re - b.re, a.im - b.im}; }
template <class T> DEVICE Complex<T> operator*(Complex<T> a, T f) { return {a.re * f, a.im * f}; }
template <class T> DEVICE Complex<T> operator*(Complex<T> a, Complex<T> b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

template <class T> DEVICE void addProduct(Complex<T> &sum, Complex<T> a, Complex<T> b) {
    sum.re = fma(-a.im, b.im, fma(a.re, b.re, sum.re));
    sum.im = fma(a.im, b.re, fma(a.re, b.im, sum.im));
}

// turn is exp(iπx). If rough is set it comes from the special-function unit, whose
// error is about 4e-7.
DEVICE Complex<float> turn(float x, bool rough) {
    Complex<float> z;
    if (rough) {
        const float big = 0x3p23f; // adding it rounds to an even number, without that unit
        float angle = float(pi) * (x - ((x + big) - big));
        z = {__cosf(angle), __sinf(angle)};
    } else {
        sincospif(x, &z.im, &z.re);
    }
    return z;
}

DEVICE Complex<double> turn(double x, bool) {
    Complex<double> z;
    sincospi(x, &z.im, &z.re);
    return z;
}

DEVICE Index threadNumber() { return Index(blockIdx.x) * threads + threadIdx.x; }

// Patch is a run of points in a frame of its own, and the work of one block.
struct Patch {
    double origin[3], scale; // x is at (x - origin)·scale
    double rho;              // the root's edge in the frame's units
    double halfTurns, decay; // the wavenumber: its real part over π, and its imaginary part
    double potentialScale, gradientScale;
    int first, count;        // the points
    int firstRun, sources;   // what pairs sums for them
    Index from, to;          // offsets into what is read and what is written
};

// Planes holds a row for each real quantity and a column for each point.
struct Planes { double *data; Index stride; };

template <class T> DEVICE Quad<T> place(const Planes &points, Index i, const Patch &p, bool local) {
    Quad<T> q = {};
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        double x = points.data[axis * points.stride + i];
        q.v[axis] = T(local ? x : (x - p.origin[axis]) * p.scale);
    }
    return q;
}

// strength is a component of a source, 0 for the charge, given the first of the in that it has.
template <class T> DEVICE Complex<T> strength(const double *first, Index stride, int in, int component, double rho) {
    int row = component - (in == 3);
    if (row < 0 || row >= in) return {};
    double scale = component > 0 ? rho : 1;
    return {T(first[2 * row * stride] * scale), T(first[(2 * row + 1) * stride] * scale)};
}

// Team divides a block among a patch's points, so that few threads idle however
// many there are. Each point has several threads, which share its terms.
struct Team {
    int count, point, member, members;

    __device__ explicit Team(int n) : count(n), point(threadIdx.x % n), member(threadIdx.x / n), members(threads / n) {}

    // terms is this thread's part of n terms. An odd length keeps the members in different banks.
    __device__ Span terms(int n) const {
        const int each = (n + members - 1) / members | 1;
        return {member * each, min(n, (member + 1) * each)};
    }

    // write sums a value over each point's threads, in a fixed order, into two rows.
    __device__ void write(double *to, Index stride, Complex<double> value) const {
        __shared__ Complex<double> parts[threads];
        __syncthreads();
        parts[threadIdx.x] = value;
        __syncthreads();
        if (member > 0) return;
        for (int m = 1; m < members; m++) value = value + parts[m * count + point];
        to[point] = value.re, to[stride + point] = value.im;
    }
};

template <class T> DEVICE Complex<double> widen(Complex<T> z) { return {z.re, z.im}; }
