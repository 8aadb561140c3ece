// SPDX-License-Identifier: MIT
// The command lines of the tools.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ane::cli {

/// How a picture becomes an input.
struct ImageFlags {
    std::vector<float> mean; ///< One value, one for each channel, or none for the default.
    std::vector<float> deviation;
    float pixel_max = 1; ///< What white is before the mean is subtracted.
    std::string fit = "crop";
    bool bgr = false;
};

struct CompileFlags {
    std::vector<std::string> shapes;
    std::vector<std::string> constants;
    std::vector<std::string> states;
    std::vector<std::string> calibration;
    int context = 0; ///< 0 for the default.
    std::vector<int64_t> buckets;
    std::string weights; ///< Empty for the default.
    bool no_host = false;
    bool attested_only = false;
    bool no_rescale = false;
    bool short_header = false; ///< Only ane-compile has it.
    std::string dump_phase;
    ImageFlags image;
};

struct RunArguments {
    std::string model;
    std::vector<std::string> inputs;
    std::string output_directory;
    std::string device;
    int repeat = 1;
    int threads = 0;
    int top = 0;
    uint32_t seed = 0;
    std::string labels;
    std::string profile;
    bool compare = false;
    bool json = false;
    bool list_devices = false;
    CompileFlags compile;
};

struct CompileArguments {
    std::string model;
    std::string output;
    std::string format;
    bool json = false;
    CompileFlags compile;
};

struct DumpArguments {
    std::string program;
    std::string entry;
    std::string roofline;
    std::string l2_map;
    double bandwidth = 0; ///< In GB/s; 0 for an M1's.
    bool layers = false;
    bool json = false;
};

struct SelftestArguments {
    std::string device;
    std::string report = "ane-selftest.json";
    std::vector<std::string> only;
    std::vector<std::string> skip;
    bool list = false;
    bool json = false;
};

// Each gives nothing if it has answered --help or --version, and throws InputError for bad usage.
std::optional<RunArguments> parse_run(int argc, char** argv);
std::optional<CompileArguments> parse_compile(int argc, char** argv);
std::optional<DumpArguments> parse_dump(int argc, char** argv);
std::optional<SelftestArguments> parse_selftest(int argc, char** argv);

} // namespace ane::cli
