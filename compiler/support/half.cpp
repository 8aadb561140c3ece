// SPDX-License-Identifier: MIT
#include "compiler/support/half.hpp"

#include <Eigen/Core>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace ane {
namespace {

// Unlike arm64, x86 has no fp16 conversion in its base instruction set, so we ask for it at run
// time. These convert whole vectors only, and return the number of elements done.
#ifdef __x86_64__
constexpr size_t lanes = 8;

bool has_vector_conversion() {
    // Every processor with AVX2 has F16C, which older compilers cannot ask about.
    return __builtin_cpu_supports("avx2");
}

[[gnu::target("f16c")]] size_t narrow_vectors(std::span<const float> values, Half* out) {
    size_t done = 0;
#pragma GCC unroll 4
    for (; done + lanes <= values.size(); done += lanes)
        _mm_storeu_si128(
            reinterpret_cast<__m128i*>(out + done),
            _mm256_cvtps_ph(_mm256_loadu_ps(&values[done]), _MM_FROUND_TO_NEAREST_INT));
    return done;
}

[[gnu::target("f16c")]] size_t widen_vectors(std::span<const Half> bits, float* out) {
    size_t done = 0;
    for (; done + lanes <= bits.size(); done += lanes)
        _mm256_storeu_ps(out + done, _mm256_cvtph_ps(_mm_loadu_si128(
                                         reinterpret_cast<const __m128i*>(&bits[done]))));
    return done;
}
#endif

} // namespace

Half to_half(float value) {
    return Eigen::numext::bit_cast<Half>(Eigen::half(value));
}

float from_half(Half bits) {
    return static_cast<float>(Eigen::numext::bit_cast<Eigen::half>(bits));
}

void to_half(std::span<const float> values, Half* out) {
    size_t done = 0;
#ifdef __x86_64__
    if (has_vector_conversion())
        done = narrow_vectors(values, out);
#endif
    for (; done < values.size(); ++done)
        out[done] = to_half(values[done]);
}

void from_half(std::span<const Half> bits, float* out) {
    size_t done = 0;
#ifdef __x86_64__
    if (has_vector_conversion())
        done = widen_vectors(bits, out);
#endif
    for (; done < bits.size(); ++done)
        out[done] = from_half(bits[done]);
}

} // namespace ane
