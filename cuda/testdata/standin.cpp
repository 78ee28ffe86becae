// A stand-in for libcuda.so.1 that runs the unchanged kernels on the CPU. It
// checks logic, and says nothing about speed.
//
// It is as unhelpful as the driver's rules allow. Work is deferred until somebody
// waits for it, streams advance in a random order, the threads of a block run in
// either order between barriers, new memory holds NaNs and ends at a guard page,
// and the rough sine and cosine err as much as documented.
//
// The environment is read at each call:
//   STANDIN_DEVICES      the number of GPUs (4)
//   STANDIN_MEMORY       the bytes on each (4 GiB)
//   STANDIN_REFUSE       a kernel whose launch is refused
//   STANDIN_FAULT        a kernel that faults when it runs
//   STANDIN_SKIP_WAITS   if set, streams ignore the events that they are told to wait for
#undef _FORTIFY_SOURCE // which forbids jumps between stacks
#include <cuda.h>
#include <dlfcn.h>
#include <setjmp.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <random>
#include <string>
#include <vector>

#define __device__
#define __global__
#define __forceinline__ inline
#define __launch_bounds__(n)
#define __shared__ static

using std::exp;
using std::fma;
using std::max;
using std::min;

static struct { unsigned x, y; } threadIdx, blockIdx, gridDim;
struct float4 { float x, y, z, w; };
struct double2 { double x, y; };
template <class T> static T __ldg(const T *p) { return *p; }
static void __syncthreads();
static const double *shareInWarp(double value);
template <class T> static T __shfl_xor_sync(unsigned, T value, int mask) { return shareInWarp(value)[threadIdx.x % 32 ^ mask]; }
template <class T> static T __shfl_sync(unsigned, T value, int from) { return shareInWarp(value)[from]; }
static bool __any_sync(unsigned, bool vote) {
    const double *votes = shareInWarp(vote);
    return std::count(votes, votes + 32, 1) > 0;
}
static float rsqrt(float x) { return 1 / std::sqrt(x); }
static double rsqrt(double x) { return 1 / std::sqrt(x); }
static void sincospi(double x, double *s, double *c) { sincos(M_PI * (x - 2 * std::rint(x / 2)), s, c); }
static void sincospif(float x, float *s, float *c) {
    double sine, cosine;
    sincospi(x, &sine, &cosine);
    *s = sine, *c = cosine;
}
static float roughen(double x) { return std::rint(x * 0x1.6p20) / 0x1.6p20; }
#define __sinf(x) roughen(std::sin(double(x)))
#define __cosf(x) roughen(std::cos(double(x)))

#include "../kernels/kernels.cu"

// A large structure is passed in memory, so a larger one can stand for any kernel's arguments.
struct Arguments { Index words[32]; };
struct Parameters { Index rhs, in, out; Arguments arguments; };
typedef void Kernel(Index, Index, Index, Arguments);

struct CUctx_st { size_t used; int holders; CUresult fault; };
struct CUfunc_st { std::string name; Kernel *run; CUcontext context; };
struct CUmod_st { std::string ptx; std::deque<CUfunc_st> functions; };
struct Mark { bool passed; double millis; };
struct CUevent_st { std::shared_ptr<Mark> mark; CUcontext context; };
struct Step { std::shared_ptr<Mark> after; std::function<void()> run; };
struct CUstream_st { std::deque<Step> steps; CUcontext context; };

static std::mutex driver;
static std::mt19937 dice(1);
static CUctx_st contexts[64];
static thread_local CUcontext current;
static std::vector<CUstream> streams;
struct Allocation { char *mapping; size_t mapped, size; CUcontext context; };
static std::map<CUdeviceptr, Allocation> allocations;
static std::map<char *, size_t> pinned;

static size_t setting(const char *name, size_t usual) { return getenv(name) ? strtoull(getenv(name), nullptr, 10) : usual; }
static size_t capacity() { return setting("STANDIN_MEMORY", size_t(4) << 30); }
static bool named(const char *variable, const std::string &kernel) { return getenv(variable) && kernel == getenv(variable); }

// Each thread of a block is a fiber, which a barrier or an exchange within its warp suspends.
enum Stop { atBarrier, inWarp, finished };
static struct Fiber { jmp_buf at; Stop stop; } fibers[threads];
static jmp_buf scheduler;
static std::function<void()> body;

static void suspend(Stop stop) {
    fibers[threadIdx.x].stop = stop;
    if (!_setjmp(fibers[threadIdx.x].at)) _longjmp(scheduler, 1);
}

static void __syncthreads() { suspend(atBarrier); }

// shareInWarp returns the value of each thread in the warp.
static double offered[32], shared[32];
static const double *shareInWarp(double value) { return offered[threadIdx.x % 32] = value, suspend(inWarp), shared; }

static void fiberMain() {
    for (;;) {
        suspend(finished);
        body();
    }
}

static void resume(unsigned thread) {
    static bool made[threads];
    threadIdx.x = thread;
    if (!made[thread] && !_setjmp(scheduler)) {
        static ucontext_t context;
        made[threadIdx.x] = true;
        getcontext(&context);
        context.uc_stack = {malloc(1 << 18), 0, 1 << 18};
        makecontext(&context, fiberMain, 0);
        setcontext(&context);
    }
    if (!_setjmp(scheduler)) _longjmp(fibers[threadIdx.x].at, 1);
}

// runBlock reports whether all threads met at every barrier, and those of a warp at every exchange.
static bool runBlock() {
    const auto together = [](const Fiber *first, int n) { return std::all_of(first, first + n, [&](const Fiber &f) { return f.stop == first->stop; }); };
    do {
        const bool reverse = dice() % 2;
        for (unsigned n = 0; n < threads; n += 32) {
            const unsigned first = reverse ? threads - 32 - n : n;
            do {
                std::copy(offered, offered + 32, shared);
                for (unsigned t = 0; t < 32; t++) resume(first + (reverse ? 31 - t : t));
                if (!together(fibers + first, 32)) return false;
            } while (fibers[first].stop == inWarp);
        }
        if (!together(fibers, threads)) return false;
    } while (fibers[0].stop != finished);
    return true;
}

// advance runs steps of streams chosen at random until a condition holds.
static void advance(std::function<bool()> done) {
    while (!done()) {
        CUstream s = streams[dice() % streams.size()];
        for (int n = 1 + dice() % 16; n > 0 && !s->steps.empty() && !done(); n--) {
            Step step = s->steps.front();
            if (step.after && !step.after->passed) break;
            s->steps.pop_front();
            if (step.run) step.run();
        }
    }
}

static bool isPinned(const void *p) {
    auto after = pinned.upper_bound((char *)p);
    return after != pinned.begin() && (--after, (char *)p < after->first + after->second);
}

#define CALL std::lock_guard<std::mutex> guard(driver); if (!current) return CUDA_ERROR_INVALID_CONTEXT
#define OWN(object) if (object->context != current) return CUDA_ERROR_INVALID_HANDLE

CUresult cuInit(unsigned) { return setting("STANDIN_DEVICES", 4) ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE; }
CUresult cuDeviceGetCount(int *n) { return *n = setting("STANDIN_DEVICES", 4), CUDA_SUCCESS; }
CUresult cuDeviceGet(CUdevice *d, int i) { return *d = i, size_t(i) < setting("STANDIN_DEVICES", 4) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE; }
CUresult cuDeviceGetName(char *name, int n, CUdevice) { return strncpy(name, "Stand-in", n), CUDA_SUCCESS; }
CUresult cuCtxSetCurrent(CUcontext c) { return current = c, CUDA_SUCCESS; }
CUresult cuCtxPushCurrent(CUcontext c) { return current ? CUDA_ERROR_INVALID_CONTEXT : cuCtxSetCurrent(c); }
CUresult cuCtxPopCurrent(CUcontext *c) { return *c = current, cuCtxSetCurrent(nullptr); }

CUresult cuDevicePrimaryCtxRetain(CUcontext *c, CUdevice d) {
    std::lock_guard<std::mutex> guard(driver);
    return *c = &contexts[d], contexts[d].holders++, CUDA_SUCCESS;
}

// Memory that was not freed stays counted, so that a leak shows.
CUresult cuDevicePrimaryCtxRelease(CUdevice d) {
    std::lock_guard<std::mutex> guard(driver);
    if (--contexts[d].holders == 0) contexts[d].fault = CUDA_SUCCESS;
    return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *m, const void *image) { CALL; return *m = new CUmod_st{(const char *)image, {}}, CUDA_SUCCESS; }
CUresult cuModuleUnload(CUmodule m) { CALL; return delete m, CUDA_SUCCESS; }

CUresult cuModuleGetFunction(CUfunction *f, CUmodule m, const char *name) {
    CALL;
    Kernel *run = (Kernel *)dlsym(RTLD_DEFAULT, name);
    if (!run || m->ptx.find(".entry " + std::string(name) + "(") == std::string::npos) return CUDA_ERROR_NOT_FOUND;
    return *f = &m->functions.emplace_back(CUfunc_st{name, run, current}), CUDA_SUCCESS;
}

CUresult cuMemGetInfo(size_t *free, size_t *total) { CALL; return *total = capacity(), *free = *total - min(*total, current->used), CUDA_SUCCESS; }

CUresult cuMemAlloc(CUdeviceptr *p, size_t size) {
    CALL;
    if (size == 0) return CUDA_ERROR_INVALID_VALUE;
    if (current->used + size > capacity()) return CUDA_ERROR_OUT_OF_MEMORY;
    const size_t page = 4096, inner = (size + page - 1) / page * page;
    char *mapping = (char *)mmap(nullptr, inner + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(mapping + page, inner, PROT_READ | PROT_WRITE);
    memset(mapping + page, 0xff, inner);
    *p = CUdeviceptr(mapping + page + inner - (size + 15) / 16 * 16);
    allocations[*p] = {mapping, inner + 2 * page, size, current};
    return current->used += size, CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr p) {
    CALL;
    if (!allocations.count(p)) return CUDA_ERROR_INVALID_VALUE;
    Allocation *a = &allocations[p];
    OWN(a);
    munmap(a->mapping, a->mapped);
    return current->used -= a->size, allocations.erase(p), CUDA_SUCCESS;
}

// A copy from pageable memory may return before it has arrived.
static std::vector<std::function<void()>> staged[64];

CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t size) {
    CALL;
    staged[current - contexts].push_back([to, copy = std::string((const char *)from, size)] { memcpy((void *)to, copy.data(), copy.size()); });
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize() {
    CALL;
    for (auto &copy : staged[current - contexts]) copy();
    staged[current - contexts].clear();
    advance([] { return std::all_of(streams.begin(), streams.end(), [](CUstream s) { return s->context != current || s->steps.empty(); }); });
    return current->fault;
}

CUresult cuMemHostRegister(void *p, size_t size, unsigned flags) {
    CALL;
    if (size_t(p) % 4096 || !(flags & CU_MEMHOSTREGISTER_DEVICEMAP)) return CUDA_ERROR_INVALID_VALUE;
    if (isPinned(p) || isPinned((char *)p + size - 1)) return CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
    return pinned[(char *)p] = size, CUDA_SUCCESS;
}

CUresult cuMemHostUnregister(void *p) { CALL; return pinned.erase((char *)p) ? CUDA_SUCCESS : CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED; }
CUresult cuMemHostGetDevicePointer(CUdeviceptr *d, void *p, unsigned) { CALL; return *d = CUdeviceptr(p), isPinned(p) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE; }

CUresult cuCtxGetStreamPriorityRange(int *least, int *greatest) { CALL; return *least = 0, *greatest = -5, CUDA_SUCCESS; }
CUresult cuStreamCreateWithPriority(CUstream *s, unsigned, int) { CALL; return streams.push_back(*s = new CUstream_st{{}, current}), CUDA_SUCCESS; }
CUresult cuStreamSynchronize(CUstream s) { CALL; return advance([s] { return s->steps.empty(); }), s->context->fault; }

CUresult cuStreamDestroy(CUstream s) {
    CALL;
    advance([s] { return s->steps.empty(); });
    return streams.erase(std::find(streams.begin(), streams.end(), s)), delete s, CUDA_SUCCESS;
}

CUresult cuStreamWaitEvent(CUstream s, CUevent e, unsigned) {
    CALL;
    if (!getenv("STANDIN_SKIP_WAITS")) s->steps.push_back({e->mark, nullptr});
    return current->fault;
}

CUresult cuEventCreate(CUevent *e, unsigned) { CALL; return *e = new CUevent_st{nullptr, current}, CUDA_SUCCESS; }
CUresult cuEventDestroy(CUevent e) { CALL; return delete e, CUDA_SUCCESS; }

CUresult cuEventRecord(CUevent e, CUstream s) {
    CALL;
    OWN(e);
    OWN(s);
    s->steps.push_back({nullptr, [mark = e->mark = std::make_shared<Mark>()] {
        *mark = {true, std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now().time_since_epoch()).count()};
    }});
    return current->fault;
}

CUresult cuEventQuery(CUevent e) {
    CALL;
    if (e->mark && dice() % 4 == 0) advance([e] { return e->mark->passed; });
    return current->fault ? current->fault : !e->mark || e->mark->passed ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuEventElapsedTime(float *millis, CUevent start, CUevent end) {
    CALL;
    if (!start->mark || !end->mark) return CUDA_ERROR_INVALID_HANDLE;
    if (!start->mark->passed || !end->mark->passed) return CUDA_ERROR_NOT_READY;
    return *millis = end->mark->millis - start->mark->millis, CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction f, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned blockX, unsigned blockY, unsigned blockZ,
                        unsigned, CUstream s, void **parameters, void **extra) {
    CALL;
    OWN(f);
    OWN(s);
    if (gridX == 0 || gridX >> 31 || gridY == 0 || gridY >> 16 || gridZ != 1 || blockX != threads || blockY * blockZ != 1) return CUDA_ERROR_INVALID_VALUE;
    if (named("STANDIN_REFUSE", f->name)) return CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
    if (parameters || extra[0] != CU_LAUNCH_PARAM_BUFFER_POINTER || extra[2] != CU_LAUNCH_PARAM_BUFFER_SIZE) return CUDA_ERROR_INVALID_VALUE;
    Parameters p = {};
    memcpy(&p, extra[1], min(sizeof p, *(size_t *)extra[3]));
    s->steps.push_back({nullptr, [=] {
        CUresult &fault = f->context->fault;
        if (named("STANDIN_FAULT", f->name)) fault = CUDA_ERROR_ILLEGAL_ADDRESS;
        body = [&] { f->run(p.rhs, p.in, p.out, p.arguments); };
        gridDim = {gridX, gridY};
        const bool reverse = dice() % 2;
        for (unsigned y = 0; y < gridY; y++) {
            for (unsigned x = 0; x < gridX && !fault; x++) {
                blockIdx = {reverse ? gridX - 1 - x : x, y};
                if (!runBlock()) fault = CUDA_ERROR_LAUNCH_FAILED;
            }
        }
    }});
    return current->fault;
}
