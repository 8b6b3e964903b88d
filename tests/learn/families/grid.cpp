// Runs a CUDA kernel's source on the CPU: one call for each thread of the launch grid.
#include <cmath>
#include <utility>
#define __global__
#define __device__
static struct { unsigned x; } blockIdx, blockDim, threadIdx;
#include "kernels.cu"

// As cuLaunchKernel does, it takes a pointer to each argument.
template <typename... Types, std::size_t... I>
void call(void (*kernel)(Types...), void** arguments, std::index_sequence<I...>) {
    kernel(*static_cast<Types*>(arguments[I])...);
}

template <typename... Types>
int launch(void (*kernel)(Types...), unsigned grid, unsigned block, void** arguments) {
    blockDim.x = block;
    for (blockIdx.x = 0; blockIdx.x < grid; blockIdx.x++)
        for (threadIdx.x = 0; threadIdx.x < block; threadIdx.x++)
            call(kernel, arguments, std::index_sequence_for<Types...>());
    return sizeof...(Types);
}

#define EXPORT(name) \
    extern "C" int launch_##name(unsigned grid, unsigned block, void** arguments) { \
        return launch(name, grid, block, arguments); \
    }
EXPORT(solve_pairs)
EXPORT(subtract_tangents)
EXPORT(local_gram)
EXPORT(local_subtract)
EXPORT(local_correlate)
EXPORT(local_adjoint)
