// A block of a sparse matrix against a vector, or the columns of a density matrix. cuSPARSE, if there is one, takes
// a single vector instead.
#include "common.cuh"

struct SparseJob {
    const u64 *offsets, *columns;
    const amp* values;
    const amp* source;  // the entry of the first vector that the block's first column meets
    void* target;
    u64 count;  // of products of a row and a vector
    u32 rowQubits, vectorQubits;

    DEVICE c64 rowTimes(u64 row, u64 vector) const {
        const amp* from = source + (vector << vectorQubits);
        c64 sum = {};
        for (u64 i = offsets[row]; i < offsets[row + 1]; i++) {
            sum = addProduct(sum, widen(values[i]), widen(from[columns[i]]));
        }
        return sum;
    }
};

// Every row meets every vector.
DEVICE void addSparseImage(const SparseJob& job) {
    FOR_EACH_BLOCK(block, (job.count + THREADS - 1) / THREADS) {
        u64 number = block * THREADS + threadIdx.x;
        if (number >= job.count) continue;
        u64 row = number & (bit(job.rowQubits) - 1), vector = number >> job.rowQubits;
        static_cast<amp*>(job.target)[(vector << job.vectorQubits) + row] += narrow(job.rowTimes(row, vector));
    }
}

// Row r meets vector r. The target gets a sum for every THREADS rows.
DEVICE void sparseTrace(const SparseJob& job) {
    FOR_EACH_BLOCK(block, (job.count + THREADS - 1) / THREADS) {
        u64 row = block * THREADS + threadIdx.x;
        c64 sum = blockSum(row < job.count ? job.rowTimes(row, row) : c64{});
        if (threadIdx.x == 0) static_cast<c64*>(job.target)[block] = sum;
    }
}
