// SPDX-License-Identifier: MIT
// Each of these records where the node's result lies, and adds the tasks that put it there.
#pragma once

#include "compiler/lower/store.hpp"

namespace ane::lower {

// arithmetic.cpp
void lower(Store& store, const graph::Node& node, const graph::Conv& conv);
void lower(Store& store, const graph::Node& node, const graph::Binary& binary);
void lower(Store& store, const graph::Node& node, const graph::Unary& unary);
void lower(Store& store, const graph::Node& node, const graph::Reduce& reduce);

// product.cpp
void lower(Store& store, const graph::Node& node, const graph::MatMul& product);

// movement.cpp
void lower(Store& store, const graph::Node& node, const graph::Cast& cast);
void lower(Store& store, const graph::Node& node, const graph::Transpose& transpose);
void lower(Store& store, const graph::Node& node, const graph::Reshape& reshape);
void lower(Store& store, const graph::Node& node, const graph::Slice& slice);
void lower(Store& store, const graph::Node& node, const graph::Concat& concat);

} // namespace ane::lower
