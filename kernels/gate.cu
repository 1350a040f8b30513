// Operations that scale amplitudes or mix them in twos. Each touches only what its controls select.
#include "walk.cuh"

// Applies `matrix` to the amplitudes at i and at i with every target flipped, for the `count` indices i that match the
// controls and `first`. Its off-diagonal is negated where i has an odd number of the qubits in `signs`.
struct Pairs {
    Site at;
    amp matrix[4];
    u64 count;
    Pattern first;
    u64 signs;
};

// Both products are rounded before they are added, so that equal ones cancel exactly.
DEVICE amp mix(amp own, amp ownFactor, amp other, amp otherFactor, bool negated) {
    return ownFactor * own + otherFactor * (negated ? -other : other);
}

// A thread's items are the two halves of ITEMS / 2 pairs.
DEVICE void mixPairs(const Pairs& p) {
    Pattern controls = p.at.selected();
    u64 flip = p.at.targets.mask();
    FOR_EACH_BLOCK_OF_ITEMS(block, 2 * p.count) {
        u64 first = block * (ITEMS / 2 * THREADS) + threadIdx.x, index[ITEMS / 2];
        amp x[ITEMS / 2] = {}, y[ITEMS / 2] = {};
        UNROLLED(k, ITEMS / 2) index[k] = insertZeros(first + k * THREADS, controls.mask | p.first.mask) | controls.value | p.first.value;
        UNROLLED(k, ITEMS / 2) if (first + k * THREADS < p.count) x[k] = p.at.amps[index[k]], y[k] = p.at.amps[index[k] ^ flip];
        UNROLLED(k, ITEMS / 2) if (first + k * THREADS < p.count) {
            bool negated = odd(index[k] & p.signs);
            p.at.amps[index[k]] = mix(x[k], p.matrix[0], y[k], p.matrix[1], negated);
            p.at.amps[index[k] ^ flip] = mix(y[k], p.matrix[3], x[k], p.matrix[2], negated);
        }
    }
}

// For pairs so close that mixPairs would write memory in pieces smaller than its sectors. Here `first` is empty, no
// control is at or below the highest target, and `count` counts both halves.
DEVICE void mixLanes(const Pairs& p) {
    Pattern controls = p.at.selected();
    u64 flip = p.at.targets.mask();
    bool second = (threadIdx.x ^ flip) < threadIdx.x;
    amp ownFactor = second ? p.matrix[3] : p.matrix[0], otherFactor = second ? p.matrix[2] : p.matrix[1];
    FOR_EACH_BLOCK_OF_ITEMS(block, p.count) {
        u64 index[ITEMS];
        amp own[ITEMS] = {};
        UNROLLED(k, ITEMS) index[k] = insertZeros(itemNumber(block, k), controls.mask) | controls.value;
        UNROLLED(k, ITEMS) if (itemNumber(block, k) < p.count) own[k] = p.at.amps[index[k]];
        UNROLLED(k, ITEMS) {
            amp other = {__shfl_xor_sync(ALL_LANES, own[k].re, flip), __shfl_xor_sync(ALL_LANES, own[k].im, flip)};
            bool negated = odd((second ? index[k] ^ flip : index[k]) & p.signs);
            if (itemNumber(block, k) < p.count) p.at.amps[index[k]] = mix(own[k], ownFactor, other, otherFactor, negated);
        }
    }
}

// Multiplies the `count` amplitudes that match the controls by the factor that the parity of the targets chooses.
struct Scaling {
    Site at;
    amp factors[2];
    u64 count;
};

DEVICE void scale(const Scaling& p) {
    Pattern controls = p.at.selected();
    u64 signs = p.at.targets.mask();
    FOR_EACH_BLOCK_OF_ITEMS(block, p.count) {
        u64 index[ITEMS];
        amp own[ITEMS] = {};
        UNROLLED(k, ITEMS) index[k] = insertZeros(itemNumber(block, k), controls.mask) | controls.value;
        UNROLLED(k, ITEMS) if (itemNumber(block, k) < p.count) own[k] = p.at.amps[index[k]];
        UNROLLED(k, ITEMS) if (itemNumber(block, k) < p.count)
            p.at.amps[index[k]] = (odd(index[k] & signs) ? p.factors[1] : p.factors[0]) * own[k];
    }
}

// Multiplies each of the `count` amplitudes that match the controls by the entry that its targets number.
struct Selection {
    Site at;
    u64 count;
    u64 entryOfItem[ITEMS];  // how the entries of a thread's items differ from that of its first
};

template <class Adjust> DEVICE void multiplyByEntries(const Selection& p, const amp* table, Adjust adjust) {
    Pattern controls = p.at.selected();
    FOR_EACH_BLOCK_OF_ITEMS(block, p.count) {
        u64 index[ITEMS];
        amp own[ITEMS] = {}, factor[ITEMS] = {};
        UNROLLED(k, ITEMS) index[k] = insertZeros(itemNumber(block, k), controls.mask) | controls.value;
        UNROLLED(k, ITEMS) if (itemNumber(block, k) < p.count) own[k] = p.at.amps[index[k]];
        u64 entry = p.at.targets.gather(index[0]);
        UNROLLED(k, ITEMS) if (itemNumber(block, k) < p.count) factor[k] = table[entry ^ p.entryOfItem[k]];
        UNROLLED(k, ITEMS) if (itemNumber(block, k) < p.count) p.at.amps[index[k]] = adjust(factor[k]) * own[k];
    }
}

constexpr int MAX_ENTRIES = 128;

struct Diagonal {
    Selection selection;
    amp entries[MAX_ENTRIES];
};

DEVICE void diagonal(const Diagonal& p) {
    // Lanes that read different parts of the parameter take turns, so it is read only once.
    __shared__ amp table[MAX_ENTRIES];
    if (threadIdx.x >> p.selection.at.targets.len == 0) table[threadIdx.x] = p.entries[threadIdx.x];
    __syncthreads();
    multiplyByEntries(p.selection, table, [](amp entry) { return entry; });
}

struct WideDiagonal {
    Selection selection;
    c64 exponent;
    const amp* entries;
    u64 conjugate;
};

template <bool RAISED> DEVICE void wideDiagonal(const WideDiagonal& p) {
    multiplyByEntries(p.selection, p.entries, [&](amp entry) {
        if (RAISED) entry = narrow(power(widen(entry), p.exponent));
        return p.conjugate ? conj(entry) : entry;
    });
}
