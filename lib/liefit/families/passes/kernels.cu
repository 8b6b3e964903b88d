// The passes that matrix products do not cover. problem.py and strengths.py define what they compute.
// Compiled with -DK=<rank> and -DREAL=<float or double>. No thread depends on another, so the same
// source also runs on a CPU, in a loop over the grid.

typedef long long Index;
#define SIZE (K ? K : 1)
#define THREAD ((Index)blockIdx.x * blockDim.x + threadIdx.x)
#define LOWER(k, j) ((k) * ((k) + 1) / 2 + (j))
#define TRIANGLE LOWER(SIZE, 0)

__device__ void substitute(const double* factor, double* v, bool transposed) {
    for (int step = 0; step < K; step++) {
        int k = transposed ? K - 1 - step : step;
        for (int j = transposed ? k + 1 : 0; j < (transposed ? K : k); j++)
            v[k] -= factor[transposed ? LOWER(j, k) : LOWER(k, j)] * v[j];
        v[k] /= factor[LOWER(k, k)];
    }
}

// Fills the strengths t and returns their scale rho.
__device__ double solve(const REAL* gram, const REAL* projections, double energy, double penalty,
                        Index rounds, double* t) {
    double factor[TRIANGLE], slope[SIZE];
    double scale = rounds ? sqrt(energy) + TINY : 1, least = FLOOR * scale;
    for (bool moving = true;; rounds--) {
        for (int k = 0; k < K; k++)
            for (int j = 0; j <= k; j++) {
                double entry = gram[LOWER(k, j)];
                for (int m = 0; m < j; m++) entry -= factor[LOWER(k, m)] * factor[LOWER(j, m)];
                factor[LOWER(k, j)] = j < k ? entry / factor[LOWER(j, j)]
                                            : sqrt(fmax(entry, 0.0) + penalty * scale);
            }
        for (int k = 0; k < K; k++) t[k] = projections[k];
        substitute(factor, t, false);
        substitute(factor, t, true);
        if (!rounds || !moving) return scale;

        for (int k = 0; k < K; k++) slope[k] = penalty * scale * t[k];
        substitute(factor, slope, false);
        double square = energy, bend = 0, previous = scale;
        for (int k = 0; k < K; k++) {
            square -= t[k] * (projections[k] + penalty * scale * t[k]);
            bend += slope[k] * slope[k];
        }
        square = fmax(square, TINY * TINY);
        scale = fmax(scale - (scale - sqrt(square)) / fmax(1 - bend / square, 1e-6), least);
        moving = fabs(scale - previous) > SETTLED * scale;
    }
}

// A thread a pair. grams is (n, K, K).
extern "C" __global__ void solve_pairs(Index n, const REAL* grams, const REAL* projections,
                                       const REAL* energies, double penalty, Index rounds,
                                       REAL* strengths, REAL* scales) {
    Index i = THREAD;
    if (i >= n) return;
    REAL gram[TRIANGLE];
    double t[SIZE];
    for (int k = 0; k < K; k++)
        for (int j = 0; j <= k; j++) gram[LOWER(k, j)] = grams[(i * K + k) * K + j];
    scales[i] = solve(gram, projections + i * K, energies[i], penalty, rounds, t);
    for (int k = 0; k < K; k++) strengths[i * K + k] = t[k];
}

// A thread a value of the (n, d) residuals. tangents is (n, K, d).
extern "C" __global__ void subtract_tangents(Index size, Index d, const REAL* differences,
                                             const REAL* tangents, const REAL* strengths,
                                             REAL* residuals) {
    Index at = THREAD, i = at / d;
    if (at >= size) return;
    REAL residual = differences[at];
    for (int k = 0; k < K; k++)
        residual -= strengths[i * K + k] * tangents[(i * K + k) * d + at % d];
    residuals[at] = residual;
}

// The local family. Images are the columns of (d, n) arrays, so that a warp reads adjacent values.
// around is (d, 9) and weights is (d, K, 9).
__device__ void local_tangents(Index n, Index i, Index pixel, const Index* around, const REAL* x,
                               const REAL* weights, REAL* tangents) {
    for (int k = 0; k < K; k++) tangents[k] = 0;
    for (int j = 0; j < 9; j++) {
        REAL value = x[around[pixel * 9 + j] * n + i];
        for (int k = 0; k < K; k++) tangents[k] += weights[(pixel * K + k) * 9 + j] * value;
    }
}

// A thread a pair: its moments, its strengths and its residual, with no tangent ever stored.
extern "C" __global__ void local_forward(Index n, Index d, const Index* around, const REAL* x,
                                         const REAL* weights, const REAL* differences,
                                         const REAL* energies, double penalty, Index rounds,
                                         REAL* strengths, REAL* scales, REAL* squares,
                                         REAL* overlaps, REAL* duals) {
    Index i = THREAD;
    if (i >= n) return;
    REAL gram[TRIANGLE] = {}, projections[SIZE] = {}, tangents[SIZE];
    for (Index pixel = 0; pixel < d; pixel++) {
        local_tangents(n, i, pixel, around, x, weights, tangents);
        for (int k = 0; k < K; k++) {
            projections[k] += tangents[k] * differences[pixel * n + i];
            for (int j = 0; j <= k; j++) gram[LOWER(k, j)] += tangents[k] * tangents[j];
        }
    }
    double t[SIZE], square = 0, overlap = 0;
    REAL scale = scales[i] = solve(gram, projections, energies[i], penalty, rounds, t);
    for (int k = 0; k < K; k++) strengths[k * n + i] = projections[k] = t[k];
    for (Index pixel = 0; pixel < d; pixel++) {
        local_tangents(n, i, pixel, around, x, weights, tangents);
        REAL difference = differences[pixel * n + i], residual = difference;
        for (int k = 0; k < K; k++) residual -= projections[k] * tangents[k];
        square += residual * residual;
        overlap += residual * difference;
        duals[pixel * n + i] = residual / scale;
    }
    squares[i] = square;
    overlaps[i] = overlap;
}

// A thread a pair: each tangent's product with its dual, as (K, n).
extern "C" __global__ void local_correlate(Index n, Index d, const Index* around, const REAL* x,
                                           const REAL* weights, const REAL* duals, REAL* products) {
    Index i = THREAD;
    if (i >= n) return;
    REAL sums[SIZE] = {}, tangents[SIZE];
    for (Index pixel = 0; pixel < d; pixel++) {
        local_tangents(n, i, pixel, around, x, weights, tangents);
        for (int k = 0; k < K; k++) sums[k] += tangents[k] * duals[pixel * n + i];
    }
    for (int k = 0; k < K; k++) products[k * n + i] = sums[k];
}

// A thread a pixel, generator and lane of the pairs. The caller sums (d, K, LANES, 9) over lanes,
// which unlike atomic sums gives the same result on every run.
extern "C" __global__ void local_adjoint(Index size, Index n, const Index* around, const REAL* x,
                                         const REAL* strengths, const REAL* duals, REAL* pull) {
    Index at = THREAD, k = at / LANES % SIZE, pixel = at / LANES / SIZE;
    if (at >= size) return;
    REAL sums[9] = {};
    for (Index i = at % LANES; i < n; i += LANES) {
        REAL weight = strengths[k * n + i] * duals[pixel * n + i];
        for (int j = 0; j < 9; j++) sums[j] += weight * x[around[pixel * 9 + j] * n + i];
    }
    for (int j = 0; j < 9; j++) pull[at * 9 + j] = sums[j];
}
