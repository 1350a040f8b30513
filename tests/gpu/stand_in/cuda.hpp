// As much of CUDA and HIP C++ as the kernels' portable forms use, for a host compiler. threads.cpp runs them.
#pragma once

struct ThreadIndex {
    unsigned x;
};
extern ThreadIndex threadIdx, blockIdx, gridDim;

void __syncthreads();
// Waits for the warp, and returns the value that each of its lanes brought.
const unsigned long long* meetWarp(unsigned long long value);

#ifdef EMULATED_KERNEL

#define __device__
#define __host__
#define __global__
#define __forceinline__ inline
#define __grid_constant__
#define __launch_bounds__(...)
#define __align__(bytes)
// One block runs at a time.
#define __shared__ thread_local
#define dynamicShared (*sharedWindow)

extern "C" {
double fabs(double), sqrt(double), exp(double), log(double), hypot(double, double), atan2(double, double);
double ldexp(double, int);
void sincos(double, double*, double*);
}

inline int __popc(unsigned bits) { return __builtin_popcount(bits); }
inline int __popcll(unsigned long long bits) { return __builtin_popcountll(bits); }
inline int __ffs(unsigned bits) { return __builtin_ffs(bits); }
inline int __ffsll(unsigned long long bits) { return __builtin_ffsll(bits); }
inline int __clz(unsigned bits) { return bits ? __builtin_clz(bits) : 32; }

inline void __syncwarp() { meetWarp(0); }

template <class T> T __shfl_sync(unsigned, T value, unsigned lane) {
    unsigned long long bits = 0;
    __builtin_memcpy(&bits, &value, sizeof value);
    __builtin_memcpy(&value, meetWarp(bits) + lane % 32, sizeof value);
    return value;
}
template <class T> T __shfl_xor_sync(unsigned all, T value, unsigned flip) {
    return __shfl_sync(all, value, threadIdx.x ^ flip);
}
template <class T> T __shfl_up_sync(unsigned all, T value, unsigned distance) {
    return __shfl_sync(all, value, threadIdx.x - (threadIdx.x % 32 < distance ? 0 : distance));
}

inline unsigned __ballot_sync(unsigned, bool vote) {
    const unsigned long long* votes = meetWarp(vote);
    unsigned set = 0;
    for (int lane = 0; lane < 32; lane++) set |= unsigned(votes[lane]) << lane;
    return set;
}

// HIP's own forms, for a wavefront of two warps. The other warp's votes are made up.
template <class T> T __shfl(T value, unsigned lane, int) { return __shfl_sync(0, value, lane); }
template <class T> T __shfl_xor(T value, unsigned flip, int) { return __shfl_xor_sync(0, value, flip); }
template <class T> T __shfl_up(T value, unsigned distance, int) { return __shfl_up_sync(0, value, distance); }
inline unsigned __lane_id() { return threadIdx.x % 64; }
inline unsigned long long __ballot(bool vote) {
    unsigned long long own = __ballot_sync(0, vote), other = unsigned(~own);
    return __lane_id() < 32 ? own | other << 32 : own << 32 | other;
}
inline void __builtin_amdgcn_wave_barrier() { __syncwarp(); }
inline void __builtin_amdgcn_fence(int, const char*) {}
inline void* __builtin_amdgcn_kernarg_segment_ptr() { return nullptr; }

#endif
