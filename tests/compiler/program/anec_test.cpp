// SPDX-License-Identifier: MIT
#include "compiler/program/anec_binding.hpp"
#include "tests/compiler/program/sample.hpp"

#include <algorithm>
#include <functional>

#include "tests/support/unit.hpp"

using namespace ane;
using namespace ane::program;

namespace {

std::string refusal_to_write(const std::function<void(Program&)>& change) {
    Program program = sample::plain();
    change(program);
    return unit::thrown_by<InputError>([&] { write_anec(program); });
}

uint32_t bar_of(const EngineSegment& job, const Placement& placement) {
    return std::ranges::find(job.bindings, placement.buffer, &Binding::buffer)->bar;
}

std::string refusal_to_read(Bytes file) {
    return unit::thrown_by<InputError>([&] { read(file); });
}

/// They end at the same byte, and have as many elements.
constexpr AnecGeometry wide = {1, 1, 2, 64, 256, 128};
constexpr AnecGeometry tall = {1, 1, 4, 32, 256, 64};

target::Descriptor task_writing(uint32_t bar) {
    return target::decode(sample::tasks_writing(bar)).front();
}

/// It has one output, and `rows` from BAR 4 on.
AnecFile file_of(std::span<const target::Descriptor> tasks, const std::vector<AnecGeometry>& rows) {
    AnecFile file{.tasks = target::encode(tasks)};
    file.header.counts.outputs = 1;
    file.header.counts.inputs = rows.size() - 1;
    std::ranges::copy(rows, &file.header.tables.geometry[ANE_BAR_FIRST_IO]);
    std::fill_n(&file.header.tables.units[ANE_BAR_FIRST_IO], rows.size(), 1);
    return file;
}

} // namespace

TEST(anec_header_is_what_the_earlier_stack_expects) {
    const Program program = sample::plain();
    const std::vector<std::byte> file = write_anec(program);
    const auto u32 = [&](size_t offset) { return load<uint32_t>(file, offset, ""); };
    const auto u64 = [&](size_t offset) { return load<uint64_t>(file, offset, ""); };
    assert_int_equal(u64(0), file.size() - 0x1000);
    assert_int_equal(u32(0x0c), 2);
    assert_int_equal(u64(0x10) % 64, 0);
    assert_memory_equal(&file[0x1000 + u64(0x10)], program.weights.data(), program.weights.size());
    assert_int_equal(u32(0x20), 1);
    assert_int_equal(u32(0x24), 1);
    const std::array<uint32_t, 7> pages = {1, 0, 0, 2, 1, 1, 0};
    assert_memory_equal(&file[0x28], pages.data(), sizeof pages);
    const std::array<uint64_t, 6> geometry = {1, 2, 3, 5, 192, 64};
    assert_memory_equal(&file[0xa8 + 4 * sizeof geometry], geometry.data(), sizeof geometry);
    assert_memory_equal(&file[0xa8 + 5 * sizeof geometry], geometry.data(), sizeof geometry);
}

TEST(anec_reads_back_with_either_header_size) {
    const Program original = sample::plain();
    const std::vector<std::byte> long_form = write_anec(original);
    std::vector<std::byte> short_form = long_form;
    short_form.erase(short_form.begin() + 0x700, short_form.begin() + 0xf00);
    for (const std::vector<std::byte>& file : {long_form, short_form}) {
        Parsed parsed = read(file);
        assert_true(parsed.format == Format::Anec);
        assert_true(parsed.program.warnings.empty());
        assert_true(std::ranges::equal(parsed.weights, original.weights));
        const Entry& entry = parsed.program.entries[0];
        const graph::Value& input = entry.values[entry.inputs.at(0).value];
        assert_string_equal(entry.inputs[0].name.c_str(), "0");
        assert_true(input.type == graph::ElementType::Float16);
        assert_true(input.shape == graph::Shape({1, 2, 3, 5}));
        const EngineSegment& job = sample::job(parsed.program);
        assert_int_equal(bar_of(job, job.outputs.at(0)), 4);
        assert_int_equal(bar_of(job, job.inputs.at(0)), 5);
        assert_int_equal(target::decode(job.tasks).size(), 2);
    }
}

TEST(anec_sizes_may_count_units_of_512_bytes) {
    std::vector<std::byte> file = write_anec(sample::plain());
    const auto buffer_bytes = [&] {
        const Program program = read(file).program;
        std::vector<int64_t> sizes;
        for (const Buffer& buffer : program.entries[0].buffers)
            sizes.push_back(buffer.bytes);
        return sizes;
    };
    assert_true(buffer_bytes() == std::vector<int64_t>({0x8000, 0x4000, 0x4000}));
    const auto payload_units = static_cast<uint32_t>((file.size() - 0x1000 + 511) / 512);
    store(file, 0x28, std::array<uint32_t, 6>{payload_units, 0, 0, 40, 1, 1});
    assert_true(buffer_bytes() == std::vector<int64_t>({20480, 512, 512}));
}

TEST(anec_whose_tasks_write_an_input_is_bound_as_the_tasks_say) {
    Program program = sample::plain();
    sample::job(program).tasks = sample::tasks_writing(5);
    const std::vector<std::byte> file = write_anec(program);
    Parsed parsed = read(file);
    const EngineSegment& job = sample::job(parsed.program);
    assert_int_equal(bar_of(job, job.outputs.at(0)), 5);
    assert_int_equal(bar_of(job, job.inputs.at(0)), 4);
    unit::assert_contains(parsed.program.warnings.at(0), "guess");
}

TEST(anec_ports_need_not_be_adjacent) {
    Program program = sample::plain();
    sample::job(program).tasks = sample::tasks_writing(7);
    std::vector<std::byte> file = write_anec(program);
    auto header = load<AnecFields>(file, 0, "");
    std::swap(header.tables.units[4], header.tables.units[7]);
    std::swap(header.tables.geometry[4], header.tables.geometry[7]);
    store(file, 0, header);
    Parsed parsed = read(file);
    const EngineSegment& job = sample::job(parsed.program);
    assert_int_equal(bar_of(job, job.outputs.at(0)), 7);
    assert_int_equal(bar_of(job, job.inputs.at(0)), 5);
}

TEST(anec_scratch_after_the_ports_is_not_an_output) {
    const std::vector<target::Descriptor> tasks = {task_writing(6), task_writing(5)};
    AnecFile file = file_of(tasks, {wide, wide});
    file.header.tables.units[6] = 1;
    assert_true(bind_anec(file).ports == std::vector<uint32_t>({5, 4}));
}

TEST(anec_shapes_are_taken_in_the_order_that_suits_the_tasks) {
    const auto shapes = [](const target::Descriptor& task, std::vector<AnecGeometry> rows) {
        const AnecBinding binding = bind_anec(file_of({&task, 1}, rows));
        for (size_t port = 0; port < rows.size(); ++port)
            rows[port] = binding.tables.geometry[binding.ports[port]];
        return rows;
    };
    // With nothing to go by, the format holds.
    assert_true(shapes(task_writing(5), {wide, tall}) == std::vector({wide, tall}));

    target::Descriptor task = task_writing(5);
    task.registers.result.row_stride = tall.row_bytes;
    assert_true(shapes(task, {wide, tall}) == std::vector({tall, wide}));
    assert_true(shapes(task, {tall, wide}) == std::vector({tall, wide}));

    // The output is the same either way, so the second input decides.
    task = task_writing(6);
    task.header.source_bar[1] = 5;
    task.registers.l2.second_source_streamed = 1;
    task.registers.source.row_stride[1] = tall.row_bytes;
    assert_true(shapes(task, {wide, tall, wide}) == std::vector({wide, wide, tall}));
    assert_true(shapes(task, {wide, wide, tall}) == std::vector({wide, wide, tall}));
}

TEST(anec_payload_may_be_padded) {
    const Program original = sample::plain();
    const auto padded = [&](uint64_t payload, std::byte filler) {
        std::vector<std::byte> file = write_anec(original);
        file.resize(0x1000 + payload, filler);
        store(file, 0, payload);
        return file;
    };
    for (const auto& file : {padded(2048, std::byte{0}), padded(0x4000, std::byte{1})})
        assert_true(std::ranges::equal(read(file).weights, original.weights));
    unit::assert_contains(refusal_to_read(padded(2048, std::byte{1})), "not padding");
    unit::assert_contains(refusal_to_read(Bytes(padded(0x4000, {})).first(0x2000)), "truncated");
    // Neither the counts nor the length vouch for this one.
    assert_false(identify(Bytes(padded(2048, {})).first(0x1700)).has_value());
}

TEST(anec_weights_are_never_taken_from_the_wrong_place) {
    const Program original = sample::plain();
    std::vector<std::byte> file = write_anec(original);
    const auto aligned = load<uint64_t>(file, 0x10, "");
    store(file, 0x10, aligned - 256);
    unit::assert_contains(refusal_to_read(file), "damaged");

    // A gap up to a multiple of 64 bytes that the header does not count.
    file.insert(file.begin() + 0x1000 + static_cast<int64_t>(aligned), 64, std::byte{});
    store(file, 0, uint64_t{file.size() - 0x1000});
    store(file, 0x10, aligned + 4);
    assert_true(std::ranges::equal(read(file).weights, original.weights));
    assert_int_equal(split_anec(file).header.counts.weights_offset(), aligned + 64);
}

TEST(anec_that_is_cut_short_or_inconsistent_is_refused) {
    std::vector<std::byte> file = write_anec(sample::plain());
    unit::assert_contains(refusal_to_read(Bytes(file).first(file.size() - 1)), "truncated");
    unit::assert_contains(refusal_to_read(Bytes(file).first(100)), "truncated");
    store(file, 0xa8 + 4 * 48 + 32, uint64_t{1} << 20);
    unit::assert_contains(refusal_to_read(file), "outside its buffer");
}

TEST(anec_refuses_what_it_cannot_describe) {
    const auto expect = [](const char* cause, const std::function<void(Program&)>& change) {
        unit::assert_contains(refusal_to_write(change), cause);
    };
    expect("node 'sum' (Add) runs on the host: the reason",
           [](Program& p) { p = sample::mixed(); });
    expect("state", [](Program& p) { p.entries[0].buffers[0].role = Buffer::Role::State; });
    expect("the limit is 28", [](Program& p) { p.entries[0].inputs.resize(28); });
    expect("tensor 'x': it is not laid out", [](Program& p) {
        sample::job(p).inputs[0].dimensions = {{6, 2}, {5, 64}};
    });
    expect("tensor 'y': the engine does not have it", [](Program& p) {
        sample::job(p).bindings = {{4, 0}, {5, 1}};
    });
    expect("four axes", [](Program& p) { p.entries[0].values[0].shape = {2, 1, 1, 3, 5}; });
}

TEST(formats_are_told_apart_by_content) {
    using namespace std::string_view_literals;
    const auto format = [](std::string_view text) {
        return identify(std::as_bytes(std::span(text)));
    };
    assert_true(identify(write_anep(sample::plain())) == Format::Anep);
    assert_true(identify(write_anec(sample::plain())) == Format::Anec);
    assert_true(format("\xce\xfa\xef\xbe") == Format::Hwx);
    assert_false(format("\x08\x08\x12\x07pytorch and the rest of an ONNX model"sv).has_value());
    assert_false(format(std::string(5000, '\0')).has_value());
    assert_false(format("").has_value());
}
