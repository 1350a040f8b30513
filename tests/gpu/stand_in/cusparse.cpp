// A stand-in for the part of cuSPARSE that the library calls. It checks each argument, and multiplies on the CPU.
#include "stand_in.hpp"
#include "threads.hpp"

#include <complex>

extern "C" int cuMemsetD8Async(void* to, unsigned char value, size_t bytes, void* stream);

namespace {

// The values of cuSPARSE's enumerations.
constexpr int SUCCESS = 0, EXECUTION_FAILED = 6, COMPLEX_32 = 4, COMPLEX_64 = 5;
constexpr int INDEX_64 = 3, BASE_ZERO = 0, NON_TRANSPOSE = 0, CSR_ALG2 = 3, MINOR_VERSION = 1;

struct Handle {
    void* stream = nullptr;
};

struct Vector {
    int64_t size;
    void* values;
    int type;
};

struct Matrix {
    int64_t numRows, numColumns;
    const int64_t *offsets, *columns;
    Vector values;
};

void require(bool condition, const char* otherwise) {
    if (!condition) misuse(otherwise);
}

void requireAligned(const void* address) {
    require(address && reinterpret_cast<uintptr_t>(address) % 8 == 0, "cuSPARSE was given a null or misaligned array");
}

template <class Real> void multiply(const void* alpha, const Matrix& a, const Vector& x, const void* beta, Vector& y) {
    auto at = [](const void* array, int64_t i) { return static_cast<const std::complex<Real>*>(array)[i]; };
    require(a.offsets[0] == 0 && a.offsets[a.numRows] == a.values.size, "a matrix's offsets disagree with its size");
    for (int64_t row = 0; row < a.numRows; row++) {
        std::complex<Real> sum = 0;
        for (int64_t i = a.offsets[row]; i < a.offsets[row + 1]; i++) sum += at(a.values.values, i) * at(x.values, a.columns[i]);
        static_cast<std::complex<Real>*>(y.values)[row] = at(alpha, 0) * sum + at(beta, 0) * at(y.values, row);
    }
}

}  // namespace

extern "C" {

int cusparseGetProperty(int which, int* value) {
    require(which == MINOR_VERSION, "cuSPARSE was asked for another property");
    std::vector<int>& versions = standIn().cusparseVersions;
    *value = versions.empty() ? 5 : versions.front();
    if (!versions.empty()) versions.erase(versions.begin());
    return SUCCESS;
}

int cusparseCreate(Handle** handle) {
    require(pushedContexts(), "cuSPARSE was started with no current context");
    return *handle = new Handle, SUCCESS;
}

int cusparseSetStream(Handle* handle, void* stream) { return handle->stream = stream, SUCCESS; }

int cusparseCreateCsr(Matrix** matrix, int64_t numRows, int64_t numColumns, int64_t count, int64_t* offsets,
                      int64_t* columns, void* values, int offsetType, int columnType, int base, int type) {
    require(offsetType == INDEX_64 && columnType == INDEX_64 && base == BASE_ZERO, "a matrix has other indices");
    require(count > 0 && __int128(numRows) * numColumns >= count, "a matrix has an impossible number of elements");
    requireAligned(offsets), requireAligned(columns), requireAligned(values);
    return *matrix = new Matrix{numRows, numColumns, offsets, columns, {count, values, type}}, SUCCESS;
}

int cusparseCreateDnVec(Vector** vector, int64_t size, void* values, int type) {
    return requireAligned(values), *vector = new Vector{size, values, type}, SUCCESS;
}

int cusparseDestroySpMat(Matrix* matrix) { return delete matrix, SUCCESS; }
int cusparseDestroyDnVec(Vector* vector) { return delete vector, SUCCESS; }

int cusparseSpMV_bufferSize(Handle* handle, int operation, const void*, Matrix* a, Vector* x, const void*, Vector* y,
                            int type, int algorithm, size_t* bytes) {
    require(pushedContexts() && handle->stream, "cuSPARSE was called with no current context or no stream");
    require(operation == NON_TRANSPOSE && algorithm == CSR_ALG2, "a product would not repeat bit for bit");
    require(x->size == a->numColumns && y->size == a->numRows && x->values != y->values, "a product's vectors do not fit");
    require(type == COMPLEX_32 || type == COMPLEX_64, "a product is not complex");
    require(a->values.type == type && x->type == type && y->type == type, "a product mixes types");
    return *bytes = 100 + a->values.size / 8, SUCCESS;
}

int cusparseSpMV(Handle* handle, int operation, const void* alpha, Matrix* a, Vector* x, const void* beta, Vector* y,
                 int type, int algorithm, void* workspace) {
    size_t bytes = 0;
    cusparseSpMV_bufferSize(handle, operation, alpha, a, x, beta, y, type, algorithm, &bytes);
    // This has the driver check the workspace, and lets it plant a failure here.
    if (cuMemsetD8Async(workspace, 0, bytes, handle->stream)) return EXECUTION_FAILED;
    if (standIn().computes) (type == COMPLEX_32 ? multiply<float> : multiply<double>)(alpha, *a, *x, beta, *y);
    return SUCCESS;
}
}
