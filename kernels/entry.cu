// The only __global__ function. The host compiles it once for each kernel, after that kernel's source, with ENTRY
// naming a device function whose one argument is its parameter struct, and NAME what profilers should show.

template <class P> __device__ P parameterOf(void (*)(const P&));
using EntryParameter = decltype(parameterOf(ENTRY));

static_assert(sizeof(EntryParameter) == PARAMETER_BYTES, "the host and the kernel disagree on the parameter's size");

#if !HIP
static_assert(BY_VALUE, "the parameter is too large");
extern "C" __global__ void __launch_bounds__(THREADS, MIN_BLOCKS) NAME(const __grid_constant__ EntryParameter p) {
    ENTRY(p);
}
#elif BY_VALUE
// The parameter is read where it lies. Naming it would make the compiler copy it to each lane's scratch memory.
// MIN_BLOCKS is left out, since here it would mean waves for each SIMD unit.
extern "C" __global__ void __launch_bounds__(THREADS) NAME(const EntryParameter) {
    ENTRY(*(const EntryParameter*)__builtin_amdgcn_kernarg_segment_ptr());
}
#else
// Address space 4 is constant memory, which the scalar unit reads as it does a parameter.
extern "C" __global__ void __launch_bounds__(THREADS) NAME(const __attribute__((address_space(4))) EntryParameter* p) {
    ENTRY(*(const EntryParameter*)p);
}
#endif
