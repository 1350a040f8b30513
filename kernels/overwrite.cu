// Kernels that give a state new amplitudes from a formula, or from other states.
#include "walk.cuh"

// Every value is computed before any is stored, so that the loads overlap.
template <class Formula> DEVICE void overwrite(amp* amps, u64 count, Formula valueAt) {
    FOR_EACH_BLOCK_OF_ITEMS(block, count) {
        amp values[ITEMS];
        UNROLLED(k, ITEMS) values[k] = narrow(valueAt(itemNumber(block, k) & (count - 1)));
        // In a tiny state the spare threads have read amplitudes that others now write.
        if (count < ITEMS * THREADS) __syncthreads();
        UNROLLED(k, ITEMS) if (itemNumber(block, k) < count) amps[itemNumber(block, k)] = values[k];
    }
}

struct Filling {
    c64 value;
    amp* amps;
    u64 count, first, seed;
};

DEVICE void fillConstant(const Filling& p) {
    overwrite(p.amps, p.count, [&](u64) { return p.value; });
}

DEVICE void fillRamp(const Filling& p) {
    overwrite(p.amps, p.count, [&](u64 index) {
        double twice = 2.0 * (p.first + index);
        return c64{twice / 10, (twice + 1) / 10};
    });
}

// Box and Muller's transform of two outputs of SplitMix64, as on the CPU.
DEVICE void fillGaussian(const Filling& p) {
    auto uniform = [&](u64 draw) {
        u64 z = p.seed + draw * 0x9e3779b97f4a7c15;
        z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
        z = (z ^ z >> 27) * 0x94d049bb133111eb;
        return double(((z ^ z >> 31) >> 11) + 1) / double(bit(53));
    };
    overwrite(p.amps, p.count, [&](u64 index) {
        u64 draw = 2 * (p.first + index) + 1;
        return polar(sqrt(-2 * log(uniform(draw))), 6.283185307179586 * uniform(draw + 1));
    });
}

// Terms that all take the coset to the one `shift` away from it.
struct Run {
    u64 shift, first, end;
};

struct ImageFilling {
    amp* amps;
    const Term* terms;
    const Run* runs;
    u64 count, memberBits;
    Coset coset;
};

// Each item is one run at one member of the coset.
DEVICE void fillImage(const ImageFilling& p) {
    FOR_EACH_BLOCK_OF_ITEMS(block, p.count) ROLLED(k, ITEMS) {
        u64 number = itemNumber(block, k);
        if (number >= p.count) break;
        Run run = p.runs[number >> p.memberBits];
        u64 index = p.coset.member(number % bit(p.memberBits)) ^ run.shift;
        c64 sum = {};
        for (u64 term = run.first; term < run.end; term++) sum += p.terms[term].factorTo(index);
        p.amps[index] = narrow(sum);
    }
}

struct Combination {
    c64 factors[MAX_SOURCES];
    const amp* sources[MAX_SOURCES];
    amp* amps;
    u64 count;
};

template <int SOURCES> DEVICE void combine(const Combination& p) {
    overwrite(p.amps, p.count, [&](u64 index) {
        c64 sum = {};
        UNROLLED(s, SOURCES) sum = addProduct(sum, p.factors[s], widen(p.sources[s][index]));
        return sum;
    });
}

struct OuterProduct {
    c64 own, factor;
    amp* amps;
    const amp *rows, *columns;
    u64 count, rowBits;
};

DEVICE void addOuterProduct(const OuterProduct& p) {
    auto product = [&](u64 index) {
        return p.factor * conj(widen(p.columns[index >> p.rowBits])) * widen(p.rows[index & (bit(p.rowBits) - 1)]);
    };
    if (p.own.re == 0 && p.own.im == 0) overwrite(p.amps, p.count, product);
    else overwrite(p.amps, p.count, [&](u64 index) { return addProduct(product(index), p.own, widen(p.amps[index])); });
}
