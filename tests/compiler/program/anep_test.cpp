// SPDX-License-Identifier: MIT
#include "compiler/graph/names.hpp"
#include "compiler/program/manifest.hpp"
#include "tests/compiler/program/sample.hpp"

#include <nlohmann/json.hpp>
#include <xxhash.h>

#include <algorithm>
#include <functional>

#include "tests/support/unit.hpp"

using namespace ane;
using namespace ane::program;

namespace {

using File = std::vector<std::byte>;
constexpr size_t page = 16384;

std::string refusal(Bytes file) {
    return unit::thrown_by<InputError>([&] { read(file); });
}

/// Changes a word of the first page, and makes its checksum right again.
File with_header_word(File file, size_t offset, uint32_t word) {
    store(file, offset, word);
    store(file, 8, uint64_t{XXH3_64bits(&file[16], page - 16)});
    return file;
}

std::string refusal_of_program(const std::function<void(Program&)>& damage) {
    Program program = sample::mixed();
    damage(program);
    return refusal(write_anep(program));
}

std::string refusal_of_manifest(const std::function<void(nlohmann::json&)>& change) {
    const Program program = sample::mixed();
    const auto sections = write_manifest(program);
    File constants(sections.constant_bytes());
    sections.write_constants(constants);
    auto manifest = nlohmann::json::from_msgpack(std::string(
        reinterpret_cast<const char*>(sections.manifest.data()), sections.manifest.size()));
    change(manifest["entries"][0]);
    const std::vector<uint8_t> packed = nlohmann::json::to_msgpack(manifest);
    return unit::thrown_by<InputError>([&] {
        read_manifest({std::as_bytes(std::span(packed)), sections.tasks, constants});
    });
}

graph::Node& host_node(Program& program) {
    return std::get<HostSegment>(program.entries[0].segments[1]).nodes[0];
}

} // namespace

TEST(anep_keeps_everything) {
    const Program original = sample::mixed();
    const File file = write_anep(original);
    Parsed parsed = read(file);
    assert_true(parsed.format == Format::Anep);
    assert_true(std::ranges::equal(parsed.weights, original.weights));
    assert_int_equal((parsed.weights.data() - file.data()) % page, 0);

    const Entry& entry = parsed.program.entries.at(0);
    assert_memory_equal(entry.values[2].constant->floats.data(),
                        original.entries[0].values[2].constant->floats.data(), 5 * sizeof(float));
    assert_true(entry.engine_macs == int64_t{1} << 40);
    assert_string_equal(entry.host_nodes.at(0).reason.c_str(), "the reason");
    assert_string_equal(sample::job(parsed.program).notes.at(1).guess.c_str(), "a guess");
    assert_true(host_node(parsed.program).activation.value_or(graph::Unary()).alpha == -INFINITY);

    parsed.program.weights = original.weights;
    assert_true(write_anep(parsed.program) == file);
}

TEST(anep_keeps_every_attribute_of_every_operation) {
    using namespace graph;
    const std::array<Sweep, 2> sweep = {{{2, 3, 4, 5}, {6, 7, 8, 9}}};
    const std::vector<Operation> operations = {
        Conv{sweep, 3, 0.5F},
        Pool{Pool::Kind::Average, {2, 3}, sweep, {1, 2}, true},
        MatMul{},
        Binary{Binary::Kind::Pow},
        Unary{Unary::Kind::HardSigmoid, 0.2F, 0.5F},
        Reduce{Reduce::Kind::Min, {1, 2}},
        ArgExtreme{2, false, true},
        Softmax{1},
        Concat{2},
        Slice{{1, 2}, {3, -4}, {5, 6}},
        Transpose{{1, 0}},
        Reshape{{2, 3}},
        Expand{{4, 5}},
        Pad{{1, 2}, {3, 4}, Pad::Mode::Edge, 1.5F},
        Gather{1},
        Cast{ElementType::Int16},
        Where{},
        Scatter{Scatter::Kind::Max, 1},
        ArgSort{1, 3, false},
        Cumulative{Cumulative::Kind::Product, 2},
        GridSample{GridSample::Mode::Cubic, GridSample::Padding::Border, true},
        RoiAlign{Pool::Kind::Max, {2, 3}, 4, 0.25F, false},
        SuppressBoxes{7, true}};
    assert_int_equal(operations.size(), operation_names.size());

    Graph before{.values = {{"x"}}};
    for (const Operation& op : operations)
        before.nodes.push_back({op, {0}, 0});
    const auto sections = write_manifest({.entries = {{.segments = {HostSegment{before.nodes}}}}});
    const Program program = read_manifest({sections.manifest, {}, {}});
    const Graph after{before.values, std::get<HostSegment>(program.entries[0].segments[0]).nodes};
    assert_string_equal(to_string(after).c_str(), to_string(before).c_str());
}

TEST(anep_notices_a_change_to_any_byte) {
    File file = write_anep(sample::mixed());
    for (std::byte& byte : file) {
        byte ^= std::byte{0x10};
        assert_false(refusal(file).empty());
        byte ^= std::byte{0x10};
    }
    assert_true(refusal(file).empty());
}

TEST(anep_notices_any_other_length) {
    File file = write_anep(sample::mixed());
    unit::assert_contains(refusal({}), "empty");
    for (size_t size = 1; size < file.size(); ++size)
        unit::assert_contains(refusal(Bytes(file).first(size)), "truncated");
    file.emplace_back();
    unit::assert_contains(refusal(file), "damaged");
}

TEST(anep_of_a_later_version_asks_for_an_upgrade) {
    const File file = write_anep(sample::mixed());
    unit::assert_contains(refusal(with_header_word(file, 16, 3)), "format version 3");
    unit::assert_contains(refusal(with_header_word(file, 20, 14)), "H14");
    const auto operation = [](nlohmann::json& entry) -> nlohmann::json& {
        return entry["segments"][1]["nodes"][0]["operation"];
    };
    unit::assert_contains(refusal_of_manifest([&](auto& e) { operation(e)["name"] = "novel"; }),
                          "the operation 'novel', which this version does not know; upgrade");
    unit::assert_contains(refusal_of_manifest([&](auto& e) { operation(e)["version"] = 2; }),
                          "version 2 of the operation 'binary'");
}

TEST(anep_skips_what_is_new_only_if_it_is_optional) {
    constexpr size_t weights_entry = 40 + 3 * 32;
    const File file = with_header_word(write_anep(sample::mixed()), weights_entry, 99);
    unit::assert_contains(refusal(file), "section of kind 99");
    assert_true(refusal(with_header_word(file, weights_entry + 4, 1)).empty());
    assert_true(refusal_of_manifest([](auto& entry) { entry["novel"] = 1; }).empty());
}

TEST(anep_refuses_every_bit_that_it_does_not_know) {
    const File file = write_anep(sample::mixed());
    for (uint32_t bit = 1; bit != 0; bit <<= 1) {
        unit::assert_contains(refusal(with_header_word(file, 36, bit)), "header flags");
        for (size_t section = 0; section < 4 && bit != 1; ++section)
            unit::assert_contains(refusal(with_header_word(file, 44 + 32 * section, bit | 1)),
                                  "section flags");
    }
}

TEST(anep_refuses_a_malformed_manifest) {
    const auto expect = [](const char* cause, const std::function<void(nlohmann::json&)>& change) {
        unit::assert_contains(refusal_of_manifest(change), cause);
    };
    expect("malformed", [](auto& entry) { entry.erase("buffers"); });
    expect("malformed", [](auto& entry) { entry["name"] = 1; });
    expect("out of range", [](auto& entry) { entry["inputs"][0]["value"] = int64_t{1} << 32; });
    expect("out of bounds", [](auto& entry) { entry["values"][2]["constant"]["offset"] = 4; });
    expect("wrong kind",
           [](auto& entry) { entry["values"][2]["constant"]["stored_as"] = "int32"; });

    const File nested(1'000'000, std::byte{0x91});
    unit::assert_contains(unit::thrown_by<InputError>([&] { read_manifest({nested}); }),
                          "deeper than the limit of 64");
}

TEST(a_manifest_cannot_have_the_same_bytes_copied_again_and_again) {
    const auto repeat_job = [](nlohmann::json& entry) {
        entry["segments"] = std::vector(10, entry["segments"][0]);
    };
    const auto reshape_constant = [](nlohmann::json& entry) {
        nlohmann::json value = entry["values"][2];
        for (const char* type : {"float16", "float32", "float64"})
            for (size_t rank = 1; rank <= graph::max_rank; ++rank)
                for (size_t axis = 0; axis < rank; ++axis) {
                    value["type"] = type;
                    value["shape"] = graph::Shape(rank, 1);
                    value["shape"][axis] = 5;
                    entry["values"].push_back(value);
                }
    };
    unit::assert_contains(refusal_of_manifest(repeat_job), "overlap");
    unit::assert_contains(refusal_of_manifest(reshape_constant), "overlap");
}

TEST(a_program_with_a_bad_index_or_extent_is_refused) {
    const auto expect = [](const char* cause, const std::function<void(Program&)>& damage) {
        unit::assert_contains(refusal_of_program(damage), cause);
    };
    using sample::job;
    expect("no entry point", [](Program& p) { p.entries.clear(); });
    expect("value's index", [](Program& p) { p.entries[0].outputs[0].value = 4; });
    expect("negative", [](Program& p) { p.entries[0].values[0].shape = {-2, -3, 5}; });
    expect("too many axes", [](Program& p) { p.entries[0].values[0].shape.resize(33, 1); });
    expect("too large", [](Program& p) { p.entries[0].values[0].shape = {0, INT64_MAX, 2}; });
    expect("address space", [](Program& p) { p.entries[0].buffers[2].bytes = int64_t{1} << 33; });
    expect("buffer's index", [](Program& p) { job(p).bindings[0].buffer = 3; });
    expect("BAR is out of range", [](Program& p) { job(p).bindings[0].bar = 1; });
    expect("BAR is out of range", [](Program& p) { job(p).bindings[0].bar = 32; });
    expect("bound twice", [](Program& p) { job(p).bindings[0].bar = 4; });
    expect("notes", [](Program& p) { job(p).notes.pop_back(); });
    expect("value's shape", [](Program& p) { job(p).inputs[0].dimensions[0].size = 5; });
    expect("aligned", [](Program& p) { job(p).inputs[0].offset = 1; });
    expect("outside", [](Program& p) { job(p).outputs[0].offset = 56; });
    expect("outside", [](Program& p) { job(p).outputs[0].dimensions[0].stride = -64; });
    expect("outside", [](Program& p) { job(p).outputs[0].dimensions[0].stride = INT64_MAX - 1; });
    expect("before it is made", [](Program& p) { job(p).outputs.clear(); });
    expect("made twice", [](Program& p) { host_node(p).output = 0; });
    expect("declared shape", [](Program& p) { p.entries[0].values[3].shape = {30}; });
    expect("host node 'sum'", [](Program& p) { host_node(p).op = graph::Softmax{7}; });
    // The last element may end the buffer.
    assert_true(refusal_of_program([](Program& p) { job(p).outputs[0].offset = 54; }).empty());
}

TEST(a_cache_must_match_its_ports) {
    const auto refusal_of_cache = [](const std::function<void(Cache&)>& damage) {
        Program program = sample::decoder();
        if (program.cache)
            damage(*program.cache);
        return refusal(write_anep(program));
    };
    assert_true(read(write_anep(sample::decoder())).program.cache.has_value());
    unit::assert_contains(refusal_of_cache([](Cache& cache) { cache.parts.clear(); }),
                          "not one of its parts");
    unit::assert_contains(refusal_of_cache([](Cache& cache) { cache.parts[0].input = 1; }),
                          "does not match its ports");
    unit::assert_contains(
        refusal_of_cache([](Cache& cache) { cache.parts.push_back(cache.parts[0]); }),
        "share a port");
    unit::assert_contains(refusal_of_cache([](Cache& cache) {
                              cache.per_token = {1, 1, 1};
                          }),
                          "an input twice");
    unit::assert_contains(refusal_of_cache([](Cache& cache) { cache.mask = 2; }), "does not exist");
    unit::assert_contains(refusal_of_cache([](Cache& cache) { cache.row_bytes = 128; }),
                          "its bucket's size");
}
