// Types and helpers that every kernel shares. The run-time compilers have no standard headers, so none is included.
//
// The host defines SINGLE_PRECISION, THREADS (the size of a block), HIP (1 on AMD's cards), and PORTABLE, which is 1
// where the plain C++ twin of any inline PTX must be used. It also says what the card has: FP64_TENSOR_CORES,
// ASYNC_COPIES and WARP_REDUCTIONS.
#pragma once

#if HIP
// A warp stays 32 lanes, which on most of AMD's cards is half of a wavefront.
#define __shfl_sync(mask, value, lane) __shfl(value, lane, 32)
#define __shfl_up_sync(mask, value, distance) __shfl_up(value, distance, 32)
#define __shfl_xor_sync(mask, value, flip) __shfl_xor(value, flip, 32)
#define __ballot_sync(mask, vote) unsigned(__ballot((vote) != 0) >> (__lane_id() & 32))
#define __syncwarp()                                                                       \
    (__builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront"), __builtin_amdgcn_wave_barrier(), \
     __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront"))
#endif

using u8 = unsigned char;
using u32 = unsigned;
using u64 = unsigned long long;

#define DEVICE __device__ __forceinline__
#define UNROLLED(i, n) _Pragma("unroll") for (int i = 0; i < (n); i++)
#define ROLLED(i, n) _Pragma("unroll 1") for (int i = 0; i < (n); i++)
// The grid may be smaller than the host wanted, so every kernel walks its pieces of work with this.
#define FOR_EACH_BLOCK(block, count) for (u64 block = blockIdx.x; block < (count); block += gridDim.x)

constexpr int WARP = 32;
constexpr u32 ALL_LANES = ~0u;

extern __shared__ __align__(128) char dynamicShared[];

template <class T> struct alignas(2 * sizeof(T)) Complex {
    T re, im;
};

#if SINGLE_PRECISION
using real = float;
#else
using real = double;
#endif
using amp = Complex<real>;    // GpuAmp on the host
using c64 = Complex<double>;  // GpuC64 on the host

template <class T> DEVICE Complex<T> operator+(Complex<T> a, Complex<T> b) { return {a.re + b.re, a.im + b.im}; }
template <class T> DEVICE Complex<T> operator-(Complex<T> a, Complex<T> b) { return {a.re - b.re, a.im - b.im}; }
template <class T> DEVICE Complex<T> operator-(Complex<T> a) { return {-a.re, -a.im}; }
template <class T> DEVICE Complex<T> operator*(T a, Complex<T> b) { return {a * b.re, a * b.im}; }
template <class T> DEVICE Complex<T> operator*(Complex<T> a, Complex<T> b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
template <class T> DEVICE void operator+=(Complex<T>& a, Complex<T> b) { a = a + b; }
template <class T> DEVICE Complex<T> conj(Complex<T> a) { return {a.re, -a.im}; }
template <class T> DEVICE T normSquared(Complex<T> a) { return a.re * a.re + a.im * a.im; }
// sum + a·b, in four FMAs.
template <class T> DEVICE Complex<T> addProduct(Complex<T> sum, Complex<T> a, Complex<T> b) {
    return {sum.re + a.re * b.re - a.im * b.im, sum.im + a.re * b.im + a.im * b.re};
}
// AMD's compiler keeps a local array in scratch memory if whole structs are copied in and out of it.
DEVICE amp byParts(const amp& a) { return {a.re, a.im}; }
DEVICE c64 widen(amp a) { return {a.re, a.im}; }
DEVICE amp narrow(c64 a) { return {real(a.re), real(a.im)}; }

DEVICE constexpr u64 bit(int qubit) { return 1ull << qubit; }
DEVICE bool odd(u64 set) { return __popcll(set) & 1; }

// Spreads the bits of `value` over the positions that are not in `set`.
DEVICE u64 insertZeros(u64 value, u64 set) {
    for (; set; set &= set - 1) value += value & (set | -set);
    return value;
}

struct Qubits {
    u32 len;
    u8 entries[64];

    DEVICE u64 mask() const {
        u64 set = 0;
        ROLLED(i, int(len)) set |= bit(entries[i]);
        return set;
    }

    // Packs the listed bits of `index` into a number, the first qubit lowest.
    DEVICE u64 gather(u64 index) const {
        u64 value = 0;
        ROLLED(i, int(len)) value |= (index >> entries[i] & 1) << i;
        return value;
    }

    // The inverse of gather.
    DEVICE u64 scatter(u64 value) const {
        u64 index = 0;
        ROLLED(i, int(len)) index |= (value >> i & 1) << entries[i];
        return index;
    }
};

struct Pattern {
    u64 mask, value;

    DEVICE bool matches(u64 index) const { return (index & mask) == value; }
};

static_assert(sizeof(Qubits) == 68 && alignof(Qubits) == 4 && sizeof(Pattern) == 16 && alignof(Pattern) == 8);

// Every lane gets the sum over its warp, taken in a fixed order.
DEVICE double warpSum(double value) {
    UNROLLED(b, 5) value += __shfl_xor_sync(ALL_LANES, value, 1 << b);
    return value;
}
DEVICE c64 warpSum(c64 value) { return {warpSum(value.re), warpSum(value.im)}; }

// Thread 0 gets the sum over its block, taken in a fixed order. Every thread must call this.
template <class T> DEVICE T blockSum(T value) {
    __shared__ T ofWarp[THREADS / WARP];
    value = warpSum(value);
    if (threadIdx.x % WARP == 0) ofWarp[threadIdx.x / WARP] = value;
    __syncthreads();
    if (threadIdx.x == 0) UNROLLED(warp, THREADS / WARP - 1) value += ofWarp[warp + 1];
    __syncthreads();
    return value;
}
