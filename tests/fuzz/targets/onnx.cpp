// SPDX-License-Identifier: MIT
// The input is an ONNX model, or else a tensor's .pb file.
#include "compiler/onnx/model.hpp"
#include "compiler/support/error.hpp"
#include "tests/fuzz/allowance.hpp"
#include "tests/fuzz/evaluation.hpp"
#include "tests/fuzz/harness.hpp"

#include <algorithm>

namespace ane::fuzz {
namespace {

void import_and_run(Bytes input) {
    const importer::Model model(input, {});
    model.output_names();
    model.data_files();
    importer::Options options;
    for (importer::DeclaredInput& declared : model.inputs()) {
        if (declared.shape && std::ranges::count(*declared.shape, -1) > 0) {
            std::ranges::replace(*declared.shape, -1, 2);
            options.shapes[declared.name] = *declared.shape;
        }
    }
    const graph::Graph graph = model.import(options);
    evaluate_small_nodes(graph.values, graph.nodes);
}

} // namespace

bool accepts(Bytes input) {
    try {
        const Allowance allowance;
        try {
            import_and_run(input);
        } catch (const InputError&) {
            importer::read_tensor_proto(input);
        }
        return true;
    } catch (const Allowance::Spent&) {
        return false;
    }
}

} // namespace ane::fuzz
