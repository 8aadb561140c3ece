// SPDX-License-Identifier: MIT
#pragma once

#include "libane/onnxruntime/ort.hpp"

#include <mutex>
#include <set>

namespace ane::ort {

class Log {
public:
    /// If it `announces`, summaries and warnings reach stderr whatever the logger's level.
    Log(const OrtLogger* logger, bool announces) : logger_(logger), announces_(announces) {}

    void detail(const std::string& text) const { write(ORT_LOGGING_LEVEL_VERBOSE, text); }
    void inform(const std::string& text) const { write(ORT_LOGGING_LEVEL_INFO, text); }
    void summarize(const std::string& model, const std::string& text) const;
    /// One that has been given lately is left out, as every new shape may bring it again.
    void warn(const std::string& text) const;

private:
    void write(OrtLoggingLevel level, const std::string& text) const;

    const OrtLogger* logger_;
    bool announces_;
    mutable std::mutex mutex_; ///< Guards the warnings.
    mutable std::set<std::string> warnings_;
};

} // namespace ane::ort
