// SPDX-License-Identifier: MIT
#include "libane/onnxruntime/settings.hpp"

#include <fmt/ranges.h>

#include <charconv>
#include <map>

namespace ane::ort {
namespace {

constexpr uint64_t most_mib = 1 << 24;

using Entries = std::map<std::string, std::string>;

Entries entries_of(const OrtSessionOptions* session) {
    const auto pairs =
        take(api->ReleaseKeyValuePairs, api->GetSessionOptionsConfigEntries, session);
    const char* const* keys = nullptr;
    const char* const* values = nullptr;
    size_t count = 0;
    api->GetKeyValuePairs(pairs.get(), &keys, &values, &count);
    Entries entries;
    for (size_t i = 0; i < count; ++i)
        entries[keys[i]] = values[i];
    return entries;
}

/// Each option that is read is crossed off, so that those left over are the unknown ones.
class OptionReader {
public:
    explicit OptionReader(const Entries& session) {
        constexpr std::string_view prefix = "ep.aneexecutionprovider.";
        for (const auto& [key, value] : session)
            if (key.starts_with(prefix))
                unread_[key.substr(prefix.size())] = value;
    }

    void text(const char* name, std::string& setting) {
        if (const auto given = extract(name))
            setting = given.mapped();
    }

    template <typename Number>
    void number(const char* name, Number& setting, Number least, Number most) {
        const auto given = extract(name);
        if (!given)
            return;
        const std::string& digits = given.mapped();
        const char* end = digits.data() + digits.size();
        const auto parsed = std::from_chars(digits.data(), end, setting);
        if (parsed.ec != std::errc() || parsed.ptr != end || setting < least || setting > most)
            refuse(name, digits, fmt::format("a whole number from {} to {}", least, most));
    }

    template <typename Choice>
    void choice(const char* name, Choice& setting, const std::map<std::string, Choice>& choices,
                std::string_view wanted) {
        const auto given = extract(name);
        if (!given)
            return;
        if (!choices.contains(given.mapped()))
            refuse(name, given.mapped(), wanted);
        setting = choices.at(given.mapped());
    }

    void flag(const char* name, bool& setting) {
        // Python's ONNX Runtime passes str(True).
        const std::map<std::string, bool> spellings = {{"0", false},     {"false", false},
                                                       {"False", false}, {"1", true},
                                                       {"true", true},   {"True", true}};
        choice(name, setting, spellings, "0 or 1");
    }

    void refuse_the_rest() const {
        if (!unread_.empty())
            throw Error(ANE_ERROR_INPUT,
                        fmt::format("{} has no option '{}'; its options are {}", provider_name,
                                    unread_.begin()->first, fmt::join(known_, ", ")));
    }

private:
    Entries::node_type extract(const char* name) {
        known_.emplace_back(name);
        return unread_.extract(name);
    }

    [[noreturn]] static void refuse(const char* name, const std::string& given,
                                    std::string_view wanted) {
        throw Error(ANE_ERROR_INPUT, fmt::format("{}'s option '{}' is '{}'; it must be {}",
                                                 provider_name, name, given, wanted));
    }

    Entries unread_;
    std::vector<std::string_view> known_;
};

} // namespace

Settings::Settings(const OrtSessionOptions* session) {
    Entries entries = entries_of(session);
    must_claim_all = entries["session.disable_cpu_ep_fallback"] == "1";
    if (entries["ep.context_enable"] == "1")
        throw Error(ANE_ERROR_INPUT,
                    fmt::format("{} writes no EPContext models; leave ep.context_enable unset, "
                                "and its cache on disk will save compiling again",
                                provider_name));

    OptionReader options(entries);
    options.text("device", device);
    options.number<size_t>("threads", threads, 0, 1024);
    options.number("priority", priority, -3, 4);
    options.choice("weights", weights,
                   {{"fp16", ANE_WEIGHTS_FP16},
                    {"int8", ANE_WEIGHTS_INT8},
                    {"palette4", ANE_WEIGHTS_PALETTE4}},
                   "fp16, int8 or palette4");
    options.flag("attested_only", attested_only);
    options.flag("rescale", rescale);
    options.flag("cache", cache);
    options.text("cache_dir", cache_directory);
    options.number<uint64_t>("cache_mib", cache_mib, 1, most_mib);
    options.number<size_t>("max_shapes", max_shapes, 1, 1024);
    options.number<uint64_t>("max_idle_mib", max_idle_mib, 0, most_mib);
    options.flag("host_fallback", host_fallback);
    options.flag("announce", announce);
    options.refuse_the_rest();
    if (attested_only && weights != ANE_WEIGHTS_FP16)
        throw Error(ANE_ERROR_INPUT, "the layout of int8 and palette weights is partly a guess; "
                                     "drop the option 'attested_only', or set 'weights' to fp16");

    if (const char* named = std::getenv("ANE_DEVICE"); named && device.empty())
        device = named;
    if (device.empty())
        device = "auto";
}

ane_compile_options Settings::compile_options() const {
    auto options = ANE_SIZED(ane_compile_options);
    options.weights = weights;
    options.flags = (attested_only ? ANE_COMPILE_ATTESTED_ONLY : 0) |
                    (rescale ? 0 : ANE_COMPILE_NO_RESCALE) | (cache ? ANE_COMPILE_CACHED : 0);
    options.cache_directory = cache_directory.empty() ? nullptr : cache_directory.c_str();
    options.cache_bytes = cache_mib << 20;
    return options;
}

} // namespace ane::ort
