// The interpreter of a stage in registers. Below, x and y are the amplitudes that differ in register bit K.
//
// It lives by two small caches: keep the code that one pass runs to about 32 KB, and its constants to a few KB.
#pragma once
#include "tile_rotations.cuh"

// value = factor · value + addend
DEVICE void scaleAndAdd(amp& value, real factor, amp addend) {
#if PORTABLE
    value = factor * value + addend;
#else
    asm(FMA "%0, %0, %2, %3;" FMA "%1, %1, %2, %4;"
        : IN_OUT(value.re), IN_OUT(value.im)
        : IN(factor), IN(addend.re), IN(addend.im));
#endif
}

DEVICE void mix(amp& x, amp& y, const amp (&matrix)[4]) {
    amp restOfX = matrix[1] * y + matrix[0].im * amp{-x.im, x.re};
    amp restOfY = matrix[2] * x + matrix[3].im * amp{-y.im, y.re};
    scaleAndAdd(x, matrix[0].re, restOfX), scaleAndAdd(y, matrix[3].re, restOfY);
}

DEVICE void exchangeIf(real& x, real& y, u32 condition) {
#if PORTABLE
    real oldX = x;
    if (condition) x = y, y = oldX;
#else
    asm("{.reg .pred p; .reg " PTX_REAL " t; setp.ne.u32 p, %2, 0; selp" PTX_REAL " t, %1, %0, p;"
        "selp" PTX_REAL " %1, %0, %1, p; mov" PTX_REAL " %0, t;}"
        : IN_OUT(x), IN_OUT(y)
        : "r"(condition));
#endif
}

template <int K> DEVICE void flip(Amps& amps, bool applies, AmpSet selected) {
    UNROLLED(j, AMPS) if (!(j >> K & 1) && has(selected, j)) {
        amp &x = amps[j], &y = amps[j | 1 << K];
        exchangeIf(x.re, y.re, applies), exchangeIf(x.im, y.im, applies);
    }
}

template <int K> DEVICE void dense(Amps& amps, const amp* elements, bool applies, AmpSet selected) {
    amp matrix[4];
    UNROLLED(i, 4) matrix[i] = choose(applies, elements[i], {real(i % 3 == 0), 0});
    UNROLLED(j, AMPS) if (!(j >> K & 1) && has(selected, j)) mix(amps[j], amps[j | 1 << K], matrix);
}

DEVICE void scale(Amps& amps, const amp* factors, bool applies, AmpSet selected, AmpSet negated) {
    amp even = choose(applies, factors[0], {1, 0}), odd = choose(applies, factors[1], {1, 0});
    UNROLLED(j, AMPS) if (has(selected, j)) multiply(amps[j], choose(has(negated, j), odd, even));
}

// Returns the number of the next stage, which is kept in the program because no register is free for it.
DEVICE u32 interpret(Amps& amps, const Pass& pass, u32 at, u32 tile) {
    for (;;) {
        u32 code = runRotations(amps, pass, at, tile), kind = code % SHEARS >> MAX_HELD;
        const Instruction* next = pass.instructions + at;
        if (!kind) return next->other.first;

        // An index that looks per-thread sends these loads through the large constant cache, not the uniform ones.
        const Instruction& step = pass.instructions[at++ + (threadIdx.x & pass.loading.zero)];
        u32 who = tile | threadIdx.x;
        const amp* coefficients = pass.coefficients + step.other.first;
        AmpSet selected = next->other.selected;
        // On a large state most controls lie outside the tile, and so rule out whole warps.
        bool applies = step.selects(who);
        if (!__ballot_sync(ALL_LANES, applies)) continue;
#define FOR_BIT(K)                                          \
    case FLIP + K: flip<K>(amps, applies, selected); break; \
    case DENSE + K: dense<K>(amps, coefficients, applies, selected); break;
        switch (kind) {
            FOR_BIT(0) FOR_BIT(1) FOR_BIT(2) FOR_BIT(3)
#if HELD > 4
            FOR_BIT(4)
#endif
#if HELD > 5
            FOR_BIT(5)
#endif
            case PHASES: applyPhases<HELD>(amps, pass, at - 1, code, who); break;
            case SCALE: scale(amps, coefficients, applies, selected, step.negatedFor(who)); break;
        }
    }
}
