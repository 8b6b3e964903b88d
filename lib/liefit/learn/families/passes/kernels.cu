// The passes that matrix products do not cover. problem.py and strengths.py define what they compute.
// Compiled with -DREAL=<float or double>. The rank K is an argument, and no thread holds an array of
// that size. No thread depends on another, so the same source also runs on a CPU, in a loop.

typedef long long Index;
#define THREAD ((Index)blockIdx.x * blockDim.x + threadIdx.x)
#define LOWER(k, j) ((k) * ((k) + 1) / 2 + (j))

// One pair's column of a (rows, n) workspace, so that a warp reads adjacent values.
struct Column {
    double* first;
    Index stride;
    __device__ double& operator[](Index row) const { return first[row * stride]; }
};

__device__ void substitute(Index K, Column factor, Column v, bool transposed) {
    for (Index step = 0; step < K; step++) {
        Index k = transposed ? K - 1 - step : step;
        double entry = v[k];
        for (Index j = transposed ? k + 1 : 0; j < (transposed ? K : k); j++)
            entry -= factor[transposed ? LOWER(j, k) : LOWER(k, j)] * v[j];
        v[k] = entry / factor[LOWER(k, k)];
    }
}

// A thread a pair: its strengths and their scale rho. Of the (n, K, K) grams, only the lower
// triangles are read. workspace is (K (K + 5) / 2, n).
extern "C" __global__ void solve_pairs(Index n, Index K, const REAL* grams, const REAL* projections,
                                       const REAL* energies, double penalty, Index rounds,
                                       double* workspace, REAL* strengths, REAL* scales) {
    Index i = THREAD;
    if (i >= n) return;
    const REAL *gram = grams + i * K * K, *projection = projections + i * K;
    Column t{workspace + i, n}, slope{workspace + K * n + i, n}, factor{workspace + 2 * K * n + i, n};
    double energy = energies[i], scale = rounds ? sqrt(energy) + TINY : 1, least = FLOOR * scale;
    for (bool moving = true;; rounds--) {
        for (Index k = 0; k < K; k++)
            for (Index j = 0; j <= k; j++) {
                double entry = gram[k * K + j];
                for (Index m = 0; m < j; m++) entry -= factor[LOWER(k, m)] * factor[LOWER(j, m)];
                factor[LOWER(k, j)] = j < k ? entry / factor[LOWER(j, j)]
                                            : sqrt(fmax(entry, 0.0) + penalty * scale);
            }
        for (Index k = 0; k < K; k++) t[k] = projection[k];
        substitute(K, factor, t, false);
        substitute(K, factor, t, true);
        if (!rounds || !moving) break;

        for (Index k = 0; k < K; k++) slope[k] = penalty * scale * t[k];
        substitute(K, factor, slope, false);
        double square = energy, bend = 0, previous = scale;
        for (Index k = 0; k < K; k++) {
            square -= t[k] * (projection[k] + penalty * scale * t[k]);
            bend += slope[k] * slope[k];
        }
        square = fmax(square, TINY * TINY);
        scale = fmax(scale - (scale - sqrt(square)) / fmax(1 - bend / square, 1e-6), least);
        moving = fabs(scale - previous) > SETTLED * scale;
    }
    scales[i] = scale;
    for (Index k = 0; k < K; k++) strengths[i * K + k] = t[k];
}

// A thread a value of the (n, d) residuals. tangents is (n, K, d).
extern "C" __global__ void subtract_tangents(Index size, Index K, Index d, const REAL* differences,
                                             const REAL* tangents, const REAL* strengths,
                                             REAL* residuals) {
    Index at = THREAD, i = at / d;
    if (at >= size) return;
    REAL residual = differences[at];
    for (Index k = 0; k < K; k++)
        residual -= strengths[i * K + k] * tangents[(i * K + k) * d + at % d];
    residuals[at] = residual;
}

// The local family, with no tangent ever stored. Images are the columns of (d, n) arrays, so that a
// warp reads adjacent values. around is (d, 9) and weights is (d, K, 9).
__device__ REAL tangent(Index n, Index K, Index i, Index k, Index pixel, const Index* around,
                        const REAL* x, const REAL* weights) {
    REAL sum = 0;
    for (int j = 0; j < 9; j++)
        sum += weights[(pixel * K + k) * 9 + j] * x[around[pixel * 9 + j] * n + i];
    return sum;
}

// A thread a pair and an entry of its Gram matrix. Those above the diagonal have nothing to do.
extern "C" __global__ void local_gram(Index size, Index K, Index n, Index d, const Index* around,
                                      const REAL* x, const REAL* weights, REAL* grams) {
    Index at = THREAD;
    if (at >= size) return;
    Index i = at % n, k = at / n / K, j = at / n % K;
    REAL sum = 0;
    for (Index pixel = 0; j <= k && pixel < d; pixel++)
        sum += tangent(n, K, i, k, pixel, around, x, weights) *
               tangent(n, K, i, j, pixel, around, x, weights);
    grams[(i * K + k) * K + j] = sum;
}

// A thread a pair and a generator: its tangent's product with the pair's column, as (K, n).
extern "C" __global__ void local_correlate(Index size, Index K, Index n, Index d,
                                           const Index* around, const REAL* x, const REAL* weights,
                                           const REAL* columns, REAL* products) {
    Index at = THREAD, i = at % n;
    if (at >= size) return;
    REAL sum = 0;
    for (Index pixel = 0; pixel < d; pixel++)
        sum += tangent(n, K, i, at / n, pixel, around, x, weights) * columns[pixel * n + i];
    products[at] = sum;
}

// A thread a value of the (d, n) residuals. strengths is (K, n).
extern "C" __global__ void local_subtract(Index size, Index K, Index n, const Index* around,
                                          const REAL* x, const REAL* weights,
                                          const REAL* differences, const REAL* strengths,
                                          REAL* residuals) {
    Index at = THREAD, i = at % n;
    if (at >= size) return;
    REAL residual = differences[at];
    for (Index k = 0; k < K; k++)
        residual -= strengths[k * n + i] * tangent(n, K, i, k, at / n, around, x, weights);
    residuals[at] = residual;
}

// A thread a pixel, generator and lane of the pairs. The caller sums (d, K, LANES, 9) over lanes,
// which unlike atomic sums gives the same result on every run.
extern "C" __global__ void local_adjoint(Index size, Index K, Index n, const Index* around,
                                         const REAL* x, const REAL* strengths, const REAL* duals,
                                         REAL* pull) {
    Index at = THREAD;
    if (at >= size) return;
    Index k = at / LANES % K, pixel = at / LANES / K;
    REAL sums[9] = {};
    for (Index i = at % LANES; i < n; i += LANES) {
        REAL weight = strengths[k * n + i] * duals[pixel * n + i];
        for (int j = 0; j < 9; j++) sums[j] += weight * x[around[pixel * 9 + j] * n + i];
    }
    for (int j = 0; j < 9; j++) pull[at * 9 + j] = sums[j];
}
