// SPDX-License-Identifier: MIT
// Equal constants are stored once.
#include "tests/compiler/phases/builder.hpp"

#include <algorithm>

#include "tests/support/unit.hpp"

using namespace ane;
using namespace ane::test;

TEST(the_pool_keeps_each_constant_once_as_it_grows) {
    constexpr int64_t size = 100'032;
    allocate::ConstantPool pool;
    for (int round = 0; round < 2; ++round)
        for (int64_t i = 0; i < 100; ++i)
            assert_int_equal(pool.add(std::vector(size, std::byte(i))), i * size);
    const ByteBuffer bytes = std::move(pool).take();
    assert_int_equal(bytes.size(), 100 * size);
    for (int64_t i = 0; i < 100; ++i)
        assert_int_equal(
            std::count(bytes.data() + i * size, bytes.data() + (i + 1) * size, std::byte(i)), size);
}

TEST(layers_with_equal_but_separate_constants_share_them) {
    const auto stored_bytes = [](int layers, float step) {
        Builder b;
        ValueId x = b.input({1, 32, 12, 12});
        for (int layer = 0; layer < layers; ++layer) {
            const ValueId factor = b.scalar(1 + step * float(layer));
            const auto own = [&](const Shape& shape) {
                return b.add(Binary{Binary::Kind::Mul}, {b.weights(shape), factor});
            };
            x = b.add(Unary{Unary::Kind::Tanh}, {b.add(Conv{}, {x, own({32, 32, 1, 1})})});
            x = b.add(Binary{Binary::Kind::Add}, {x, own({1, 32, 12, 12})});
        }
        return b.compile(x).weights.size();
    };
    assert_int_equal(stored_bytes(5, 0), stored_bytes(1, 0));
    assert_int_equal(stored_bytes(5, 0.25F), 5 * stored_bytes(1, 0));
}
