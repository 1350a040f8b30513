/*
 * Tells the library, before main, whether the program names a Qureg's cpuAmps or gpuAmps. It then leaves no gate queued
 * on that device, so the amplitudes are never stale. QUEST_PLAIN_AMPS turns this off.
 *
 * Each field is declared as an array of one pointer, which keeps its place and size. Naming it calls a function that
 * returns the index 0, and the compiler emits that function's static variable only in a source file that does so.
 */
#ifndef BEQUEST_AMPLITUDES_H
#define BEQUEST_AMPLITUDES_H

#ifndef QUEST_PLAIN_AMPS
#define cpuAmps cpuAmps_[1]
#define gpuAmps gpuAmps_[1]
#endif

#include "quest/include/declarations.h"

#ifdef QUEST_DLOPEN
/* The library is not loaded yet, so this is an ELF note that it looks for as it starts. */
#define BEQUEST_NOTE_ACCESS(access, teller) \
    static const struct { uint32_t nameSize, size, type; char name[8]; } _note##teller \
        __attribute__((section(".note.bequest"), used, aligned(4))) = {8, 0, access, "bequest"}
#else
/* The priority puts it before the program's own constructors. */
#define BEQUEST_NOTE_ACCESS(access, teller) \
    static void (*_note##teller)(void) __attribute__((section(".init_array.00100"), used, aligned(sizeof(void*)))) = _tell##teller
static inline void _tellCpu(void) { _noteQuESTAccess(0); }
static inline void _tellGpu(void) { _noteQuESTAccess(1); }
static inline void _tellWatched(void) { _noteQuESTAccess(2); }
static inline void _tellPlain(void) { _noteQuESTAccess(3); }
#endif

#ifdef QUEST_PLAIN_AMPS

BEQUEST_NOTE_ACCESS(3, Plain);

#else

BEQUEST_NOTE_ACCESS(2, Watched);

static inline int _nameCpuAmps(void) {
    BEQUEST_NOTE_ACCESS(0, Cpu);
    return 0;
}

static inline int _nameGpuAmps(void) {
    BEQUEST_NOTE_ACCESS(1, Gpu);
    return 0;
}

/* If one of these stops the compiler, the name was not used as qureg.cpuAmps: rename it, or define QUEST_PLAIN_AMPS. */
#undef cpuAmps
#undef gpuAmps
#define cpuAmps cpuAmps_[_nameCpuAmps()]
#define gpuAmps gpuAmps_[_nameGpuAmps()]

#endif

#endif
