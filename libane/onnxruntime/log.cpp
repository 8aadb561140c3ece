// SPDX-License-Identifier: MIT
#include "libane/onnxruntime/log.hpp"

#include "compiler/support/printable.hpp"

#include <cstdio>

namespace ane::ort {
namespace {

constexpr size_t remembered_warnings = 256;

/// A closed stderr is no reason to fail a session.
void announce(const std::string& text) {
    static_cast<void>(std::fputs(fmt::format("ane: {}\n", printable(text)).c_str(), stderr));
}

} // namespace

void Log::summarize(const std::string& model, const std::string& text) const {
    inform(text);
    if (announces_)
        announce(fmt::format("{}: {}", model, text));
}

void Log::warn(const std::string& text) const {
    const std::scoped_lock lock(mutex_);
    if (warnings_.size() == remembered_warnings)
        warnings_.clear();
    if (!warnings_.insert(text).second)
        return;
    if (announces_)
        announce("warning: " + text);
    else
        write(ORT_LOGGING_LEVEL_WARNING, text);
}

void Log::write(OrtLoggingLevel level, const std::string& text) const {
    check(api->Logger_LogMessage(logger_, level, printable(text).c_str(), "libane", 0,
                                 provider_name));
}

} // namespace ane::ort
