// SPDX-License-Identifier: MIT
// Reads .hwx, the Mach-O variant that Apple's compiler writes.
#include "compiler/program/bytes.hpp"
#include "compiler/program/layout.hpp"
#include "compiler/program/readers.hpp"
#include "compiler/support/file.hpp"

#include <algorithm>
#include <map>

namespace ane::program {
namespace {

constexpr uint32_t hwx_magic = 0xbeefface;
constexpr uint32_t subtype_h13 = 4;
constexpr uint32_t element_fp16 = 5;

enum CommandKind : uint32_t { State = 0x04, OldPort = 0x06, Segment64 = 0x19, NewPort = 0x40 };
enum StateFlavor : uint32_t { ProgramState = 1, TensorState = 3 };
enum Direction : uint32_t { In = 1, Out = 2 };

using Name = std::array<char, 16>;

struct FileHeader {
    uint32_t magic, cpu_type, cpu_subtype, file_type, command_count, command_bytes, flags, reserved;
};

struct CommandHeader {
    uint32_t kind, bytes;
};

struct SegmentCommand {
    CommandHeader header;
    Name name;
    uint64_t address, bytes, file_offset, file_bytes;
    uint32_t max_protection, protection, section_count, flags;
};

struct Section {
    Name name, segment;
    uint64_t address, bytes;
    uint32_t file_offset;
    std::array<uint32_t, 7> unused;
};

/// The newer command's address has 64 bits, of which the engine can use only these.
struct PortCommand {
    CommandHeader header;
    uint32_t name_offset, unused, address;
};

struct ProgramCommand {
    CommandHeader header;
    uint32_t flavor, words;
    std::array<uint64_t, 256> bars;
    uint64_t first_task_address;
    uint32_t first_task_last_word, task_count;
};

struct TensorCommand {
    CommandHeader header;
    uint32_t flavor, words, unknown_10, direction, program_name_offset, unknown_1c;
    uint32_t name_offset, element_type;
    std::array<uint32_t, 4> nchw;
    std::array<uint32_t, 6> unknown_38;
    std::array<int64_t, 4> strides;
    std::array<uint32_t, 3> unknown_70;
    uint32_t port_name_offset;
};
static_assert(offsetof(TensorCommand, port_name_offset) == 0x7c);

std::string text_at(Bytes command, uint32_t offset) {
    slice(command, offset, 1, "a name");
    const std::string_view rest = as_text(command.subspan(offset));
    return std::string(rest.substr(0, rest.find('\0')));
}

std::string text_of(const Name& name) {
    return text_at(std::as_bytes(std::span(name)), 0);
}

/// What the load commands say.
struct Commands {
    std::map<uint64_t, SegmentCommand> segments; ///< By address.
    std::map<std::string, Bytes> text_sections;
    std::map<std::string, uint64_t> port_addresses;
    std::optional<ProgramCommand> program;
    std::vector<Bytes> tensors;

    void add_segment(Bytes command, Bytes file) {
        const auto segment = load<SegmentCommand>(command, 0, "a segment");
        segments[segment.address] = segment;
        if (text_of(segment.name) != "__TEXT")
            return;
        for (size_t i = 0; i < segment.section_count; ++i) {
            const auto section =
                load<Section>(command, sizeof segment + i * sizeof(Section), "a section header");
            text_sections[text_of(section.name)] =
                slice(file, section.file_offset, section.bytes, "a section");
        }
    }

    void add(uint32_t kind, Bytes command, Bytes file) {
        if (kind == Segment64) {
            add_segment(command, file);
        } else if (kind == OldPort || kind == NewPort) {
            const auto port = load<PortCommand>(command, 0, "a port");
            port_addresses[text_at(command, port.name_offset)] = port.address;
        } else if (kind == State) {
            const auto flavor = load<uint32_t>(command, sizeof(CommandHeader), "a load command");
            if (flavor == TensorState)
                tensors.push_back(command);
            else if (flavor == ProgramState && program)
                throw InputError("the file holds several programs, and only one can be read");
            else if (flavor == ProgramState)
                program = load<ProgramCommand>(command, 0, "the program command");
        }
    }
};

Commands read_commands(Bytes file) {
    const auto header = load<FileHeader>(file, 0, "the header");
    if (header.cpu_subtype != subtype_h13)
        throw InputError("the program is for another engine (subtype {}) than the M1's (H13, "
                         "subtype {}); compile it for H13",
                         header.cpu_subtype, subtype_h13);
    Commands commands;
    Bytes rest = slice(file, sizeof header, header.command_bytes, "the list of load commands");
    for (uint32_t i = 0; i < header.command_count; ++i) {
        const auto [kind, bytes] = load<CommandHeader>(rest, 0, "a load command");
        if (bytes < sizeof(CommandHeader))
            throw InputError("the file is damaged: a load command has no size");
        commands.add(kind, slice(rest, 0, bytes, "a load command"), file);
        rest = rest.subspan(bytes);
    }
    return commands;
}

template <typename Map>
const auto& find_in(const Map& map, const typename Map::key_type& key, std::string_view what) {
    const auto found = map.find(key);
    if (found == map.end())
        throw InputError("the file is damaged: {} is missing", what);
    return found->second;
}

void add_tensor(SingleJob& job, const Commands& commands, std::span<const uint64_t> bars,
                Bytes command) {
    const auto tensor = load<TensorCommand>(command, 0, "a tensor");
    Surface surface{text_at(command, tensor.name_offset)};
    if (tensor.element_type != element_fp16)
        throw InputError("tensor '{}' has element type {}, and only fp16 tensors can be read",
                         surface.name, tensor.element_type);
    if (tensor.direction != In && tensor.direction != Out)
        throw InputError("the file is damaged: tensor '{}' is neither an input nor an output",
                         surface.name);
    const uint64_t address = find_in(commands.port_addresses,
                                     text_at(command, tensor.port_name_offset), "a tensor's port");
    surface.bar = std::ranges::find(bars, address) - bars.begin();
    surface.buffer_bytes =
        static_cast<int64_t>(find_in(commands.segments, address, "a tensor's segment").bytes);
    for (size_t axis = 0; axis < surface.axes.size(); ++axis)
        surface.axes[axis] = {tensor.nchw[axis], tensor.strides[axis]};
    job.add_port(tensor.direction == In ? Buffer::Role::Input : Buffer::Role::Output, surface);
}

void add_scratch(SingleJob& job, const Commands& commands, std::span<const uint64_t> bars) {
    for (uint32_t bar = ANE_BAR_CONSTANTS + 1; bar < bars.size(); ++bar) {
        if (bars[bar] == 0)
            continue;
        const SegmentCommand& segment = find_in(commands.segments, bars[bar], "a BAR's segment");
        const std::string name = text_of(segment.name);
        if (name == "__DATA")
            job.add_scratch(bar, static_cast<int64_t>(segment.bytes));
        else if (name != "__FVMLIB")
            throw InputError("BAR {} points at segment {}, which cannot be loaded", bar, name);
    }
}

} // namespace

bool is_hwx(Bytes file) {
    return file.size() >= sizeof hwx_magic && load<uint32_t>(file, 0, "the header") == hwx_magic;
}

Parsed read_hwx(Bytes file) {
    const Commands commands = read_commands(file);
    if (!commands.program)
        throw InputError("the file is damaged: the program command is missing");
    const ProgramCommand& program = *commands.program;
    const Bytes stream = find_in(commands.text_sections, "__text", "the task section");
    const auto bars = std::span(program.bars).first(ANE_BAR_COUNT);

    SingleJob job({{stream.begin(), stream.end()},
                   (program.first_task_last_word + 1) * uint32_t{sizeof(uint32_t)},
                   program.task_count});
    add_scratch(job, commands, bars);
    for (const Bytes tensor : commands.tensors)
        add_tensor(job, commands, bars, tensor);

    Parsed parsed{
        Format::Hwx, {}, find_in(commands.text_sections, "__const", "the weights section")};
    parsed.program.entries.push_back(std::move(job).finish());
    return parsed;
}

} // namespace ane::program
