// SPDX-License-Identifier: MIT
#include "tools/ane-selftest/report.hpp"

#include "compiler/support/file.hpp"
#include "compiler/support/file_descriptor.hpp"
#include "tools/cli/console.hpp"

#include <nlohmann/json.hpp>

#include <fcntl.h>

#include <fstream>

namespace ane::selftest {
namespace {

namespace fs = std::filesystem;
using cli::Json;

Json or_null(const std::string& text) {
    return text.empty() ? Json() : Json(text);
}

/// As text, since JSON has no infinity.
std::string value_text(Half value) {
    return fmt::format("{:#06x} ({})", value, from_half(value));
}

Json describe(const Mismatch& mismatch) {
    const Position& at = mismatch.position;
    return {{"output", mismatch.output},
            {"at", {at.group, at.channel, at.row, at.column}},
            {"expected", value_text(mismatch.expected)},
            {"got", value_text(mismatch.got)}};
}

Json describe(const Difference& difference) {
    Json first = Json::array();
    for (const Mismatch& mismatch : difference.first)
        first.push_back(describe(mismatch));
    return {{"trial", difference.trial},
            {"compared", difference.compared},
            {"differing", difference.differing},
            {"unwritten", difference.unwritten},
            {"largest_ulps", difference.largest_ulps},
            {"first", first},
            {"last", describe(difference.last)}};
}

Json describe_probe(const Entry& entry) {
    constexpr std::array levels = {"silicon", "apple", "guess"};
    return {{"name", entry.probe.name},
            {"evidence", levels.at(static_cast<size_t>(entry.stage.evidence))},
            {"claim", entry.probe.claim},
            {"needs", entry.probe.needs}};
}

Json describe(const Entry& entry) {
    const Finding& finding = entry.finding;
    Json json = describe_probe(entry);
    json["outcome"] = name_of(finding.outcome);
    json["ms"] = std::round(entry.milliseconds * 10) / 10;
    if (!finding.detail.empty())
        json["detail"] = finding.detail;
    if (!finding.behaves_as.empty())
        json["behaves_as"] = finding.behaves_as;
    if (finding.repeatable)
        json["repeatable"] = *finding.repeatable;
    for (const Difference& difference : finding.differences)
        json["differences"].push_back(describe(difference));
    return json;
}

Json describe(const drm_ane_device_info& info) {
    return {{"architecture", info.architecture},
            {"chip", or_null(info.chip != 0 ? fmt::format("t{:x}", info.chip) : "")},
            {"queue_count", info.queue_count},
            {"slot_count", info.slot_count},
            {"min_priority", info.min_priority},
            {"max_priority", info.max_priority},
            {"page_size", info.page_size},
            {"max_program_tasks", info.max_program_tasks},
            {"address_space_size", info.address_space_size},
            {"max_job_ns", info.max_job_ns}};
}

Json describe_driver(const Session& session) {
    return {{"version", session.system.driver_version},
            {"old", session.bench.device()->has_old_driver()},
            {"srcversion", or_null(session.system.driver_source)},
            {"capabilities", describe(session.system.capabilities)},
            {"parameters", session.at_start.parameters},
            {"state_at_start", session.at_start.state},
            {"state", driver_facts(*session.bench.device()).state}};
}

Json describe_unprobed() {
    Json json = Json::array();
    for (const Unprobed& question : unprobed())
        json.push_back({{"subject", question.subject}, {"reason", question.reason}});
    return json;
}

/// A rename lasts only once its directory has been written. Some file systems cannot be asked.
void sync_directory(const fs::path& file) {
    std::error_code ignored;
    const fs::path parent = fs::canonical(file, ignored).parent_path();
    const FileDescriptor directory(::open(parent.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    ::fsync(directory.get());
}

} // namespace

std::string report_text(const Session& session) {
    const std::vector<std::string> running =
        session.names([](Outcome outcome) { return outcome == Outcome::Running; });
    Json counts, probes;
    for (const Outcome outcome : {Outcome::Agrees, Outcome::Differs, Outcome::Hung, Outcome::Failed,
                                  Outcome::NotJudged, Outcome::Skipped})
        counts[name_of(outcome)] = session.count(outcome);
    for (const Entry& entry : session.entries)
        probes.push_back(describe(entry));
    const System& system = session.system;
    const Json report = {
        {"tool", "ane-selftest"},
        {"version", ANE_VERSION},
        {"device", session.bench.device()->description().name},
        {"mock", session.bench.is_mock()},
        {"complete", running.empty() && session.count(Outcome::Pending) == 0},
        {"running", running.empty() ? Json() : Json(running.front())},
        {"interrupted_in", or_null(session.interrupted_in)},
        {"out_of_service", or_null(session.out_of_service)},
        {"wrong", session.names(is_wrong)},
        {"counts", counts},
        {"warnings", cli::warnings()},
        {"system",
         {{"kernel", system.kernel_release},
          {"architecture", system.architecture},
          {"page_size", system.page_bytes},
          {"compatible", system.compatible}}},
        {"driver", describe_driver(session)},
        {"probes", probes},
        {"not_probed", describe_unprobed()},
    };
    return cli::to_text(report) + "\n";
}

std::string list_text(const std::vector<Entry>& entries) {
    Json probes = Json::array();
    for (const Entry& entry : entries)
        if (entry.finding.outcome != Outcome::Skipped)
            probes.push_back(describe_probe(entry));
    return cli::to_text({{"probes", probes}, {"not_probed", describe_unprobed()}}) + "\n";
}

ReportFile::ReportFile(fs::path path) : path_(std::move(path)) {
    std::error_code absent;
    is_stream_ = fs::is_other(path_, absent);
    // A link such as /dev/stdout leads nowhere once its file has been replaced.
    if (fs::is_symlink(path_, absent) && fs::is_regular_file(path_, absent))
        path_ = fs::canonical(path_);
}

std::string ReportFile::unfinished_probe() const {
    std::error_code absent;
    if (!fs::is_regular_file(path_, absent))
        return {};
    const Json earlier = Json::parse(std::ifstream(path_), nullptr, false);
    const auto running = earlier.find("running");
    return running != earlier.end() && running->is_string() ? running->get<std::string>() : "";
}

void ReportFile::write(const Session& session, bool finished) const {
    if (is_stream_ && !finished)
        return;
    const std::string text = report_text(session);
    write_file(path_, std::as_bytes(std::span(text)));
    if (!is_stream_)
        sync_directory(path_);
}

} // namespace ane::selftest
