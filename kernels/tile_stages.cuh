// The stages that run one wide gate, or one chain of two-qubit gates, on the tile in shared memory.
#pragma once
#include "tile_matrices.cuh"

// a·I + b·P, where register bit 0 stands for all the bits that P flips. `factors` holds a, then b for each half.
DEVICE void pauliStage(const amp* factors, const Stage& stage, u32 slot, AmpSet selected, AmpSet negated) {
    amp identity = factors[0], fromX = factors[1], fromY = factors[2];
    ROLLED(chunk, 2) {
        amp amps[AMPS / 2];
        readTile(amps, stage.registerSlots, slot);
        u32 to = slot;
        UNROLLED(i, AMPS / 2) {
            int j = gray(i), x = j & ~1;
            amp image = (j == x ? fromY : fromX) * amps[j ^ 1];
            negateIf(image, asSign(negated, x));
            to ^= i ? stage.registerSlots[changedBit(i)] : 0;
            writeTileIf(has(selected, x), to, addProduct(image, identity, amps[j]));
        }
        slot ^= stage.registerSlots[HELD - 1], selected >>= AMPS / 2, negated >>= AMPS / 2;
    }
}

// `masks` holds what each register bit adds to an entry's number, then the bit of `who` that each target is.
DEVICE void diagonalStage(const amp* entries, const u32* masks, u32 targets, const Stage& stage, u32 slot, AmpSet selected, u32 who) {
    u32 entry = 0;
    ROLLED(t, int(targets)) entry |= u32((who & masks[HELD + t]) != 0) << t;
    ROLLED(chunk, 2) {
        amp amps[AMPS / 2];
        readTile(amps, stage.registerSlots, slot);
        u32 to = slot, at = entry;
        UNROLLED(j, AMPS / 2) {
            if (j) at ^= masks[changedBit(j)];
            amps[gray(j)] = amps[gray(j)] * readScattered(entries + at);
        }
        UNROLLED(j, AMPS / 2) {
            if (j) to ^= stage.registerSlots[changedBit(j)];
            writeTileIf(has(selected, gray(j)), to, amps[gray(j)]);
        }
        slot ^= stage.registerSlots[HELD - 1], entry ^= masks[HELD - 1], selected >>= AMPS / 2;
    }
}

DEVICE void wideStage(const Pass& pass, const Stage& stage, u32 slot, u32 who) {
    if (stage.kind > CHAIN_STAGE) return chainStage(pass, stage, slot);
    const Instruction& gate = pass.instructions[stage.first];
    const amp* elements = pass.coefficients + gate.other.first;
    AmpSet selected = gate.selectedFor(who);
    awaitTile(stage);
    switch (stage.kind) {
        case PAULI_STAGE: return pauliStage(elements, stage, slot, selected, gate.negatedFor(who));
        case DIAGONAL_STAGE:
            return diagonalStage(elements, pass.masks + gate.other.first, gate.other.count, stage, slot, selected, who);
        case MATRIX_STAGE + 2: return matrixStage<2>(elements, stage, slot, selected);
        case MATRIX_STAGE + 3: return matrixStage<3>(elements, stage, slot, selected);
        case MATRIX_STAGE + 4: return matrixStage<4>(elements, stage, slot, selected);
#if HELD > 4
        case MATRIX_STAGE + 5: return matrixStage<5>(elements, stage, slot, selected);
#endif
    }
}
