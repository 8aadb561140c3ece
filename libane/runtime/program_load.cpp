// SPDX-License-Identifier: MIT
#include "libane/runtime/program_load.hpp"

namespace ane::runtime {
namespace {

/// Small enough to hold up a run's completion only briefly, and to be checksummed from the cache.
constexpr size_t piece_bytes = size_t{2} << 20;

} // namespace

ProgramLoad::ProgramLoad(std::shared_ptr<Device> device, const std::string& path)
    : path_(path), file_(path) {
    concerning(path_, [&] {
        if (!device || file_.descriptor() < 0) {
            program_ = std::make_shared<LoadedProgram>(std::move(device), file_.bytes());
            return;
        }
        program::Parsed parsed = program::read(file_.bytes(), program::Purpose::Stream);
        const std::span<const std::byte> stored = parsed.weights;
        check_ = std::move(parsed.weight_check);
        program_ = std::make_shared<LoadedProgram>(std::move(device), std::move(parsed));
        weights_ = {program_->weights().data(), stored.size()};
        offset_ = stored.empty() ? 0 : stored.data() - file_.bytes().data();
    });
}

std::optional<Read> ProgramLoad::next_read() const {
    const std::span<std::byte> rest = weights_.subspan(arrived_);
    if (rest.empty())
        return std::nullopt;
    return Read{file_.descriptor(), rest.first(std::min(rest.size(), piece_bytes)),
                offset_ + arrived_};
}

void ProgramLoad::record(int64_t result) {
    if (result == 0)
        throw InputError("{}: the file was cut short while it was read; load it again", path_);
    if (result > 0)
        arrived_ += result;
    else if (!is_interruption(result))
        throw SystemError("{}: cannot read it: {}", path_,
                          std::generic_category().message(static_cast<int>(-result)));
}

void ProgramLoad::digest() {
    if (check_)
        check_->add(weights_.first(arrived_).subspan(digested_));
    digested_ = arrived_;
}

std::shared_ptr<const LoadedProgram> ProgramLoad::finish() {
    digest();
    if (check_)
        concerning(path_, [&] { check_->finish(); });
    return program_;
}

} // namespace ane::runtime
