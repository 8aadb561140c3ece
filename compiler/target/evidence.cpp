// SPDX-License-Identifier: MIT
#include "compiler/target/evidence.hpp"

#include "compiler/target/apple_forms.hpp"

#include <algorithm>

namespace ane::target {
namespace {

bool has_reported_window(const Form& form) {
    constexpr Form::Pair two = {2, 2};
    constexpr Form::Pair three = {3, 3};
    const bool sparse = form.weights == Form::Weights::Sparse;
    if (form.stride == two)
        return sparse && form.kernel == Form::neutral;
    return (sparse || form.weights == Form::Weights::Dense) && form.stride == Form::neutral &&
           (form.kernel == Form::neutral || form.kernel == three);
}

bool is_reported_on_silicon(const Form& form) {
    if (form.transposed || form.channel_scales || form.upsample != Form::neutral ||
        !form.oddity.empty())
        return false;
    // A bias and a scale each work, but nobody knows which comes first.
    if (form.task_type == ANE_TASK_TYPE_NE && form.operation == ANE_OP_MODE_MAC)
        return has_reported_window(form) && !(form.bias && form.scale);
    if (form.kernel != Form::neutral || form.stride != Form::neutral || form.bias)
        return false;
    if (form.task_type == ANE_TASK_TYPE_NE)
        return form.operation == ANE_OP_MODE_COPY;
    return form.task_type == ANE_TASK_TYPE_BINARY && form.operation <= ANE_PE_OP_SQUARE_OF_SUM &&
           !form.subtracts && !form.scale && form.reduction == ANE_REDUCTION_SUM &&
           form.nonlinearity == Form::Nonlinearity::None;
}

} // namespace

Evidence evidence_for(const Form& form) {
    if (is_reported_on_silicon(form))
        return Evidence::Silicon;
    return std::ranges::count(apple_forms, to_string(form)) > 0 ? Evidence::Apple : Evidence::Guess;
}

std::string_view name_of(Evidence evidence) {
    constexpr std::array names = {"silicon", "apple", "guess"};
    return names.at(size_t(evidence));
}

std::string guess_about(const ane_datapath& registers) {
    const Form form = form_of(registers);
    return evidence_for(form) == Evidence::Guess ? "that \"" + to_string(form) + "\" works" : "";
}

} // namespace ane::target
