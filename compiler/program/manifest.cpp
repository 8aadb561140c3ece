// SPDX-License-Identifier: MIT
#include "compiler/program/manifest.hpp"

#include "compiler/graph/float_view.hpp"
#include "compiler/program/message_pack.hpp"
#include "compiler/program/schema.hpp"
#include "compiler/support/arithmetic.hpp"
#include "compiler/support/half.hpp"

#include <nlohmann/json.hpp>

#include <map>
#include <utility>

namespace ane::program {
namespace {

using Json = nlohmann::json;

constexpr int64_t constant_alignment = 64;

template <typename T>
concept Scalar = std::is_arithmetic_v<T> || std::same_as<T, std::string>;

template <typename T>
concept List = std::ranges::range<T> && !Scalar<T>;

/// Entry points share their large constants, so each is written once and read once.
struct Written : WrittenManifest {
    std::map<const graph::Tensor*, Json> places;
};

struct Source : ManifestSections {
    using Key = std::tuple<const std::byte*, graph::ElementType, graph::Shape>;
    Purpose purpose;
    std::map<Key, std::shared_ptr<const graph::Tensor>> tensors;
    size_t copied_bytes = 0;
};

/// The type that the evaluator computes in, so that nothing is rounded on the way, unless the model
/// itself holds a large constant as fp16.
graph::ElementType stored_type(const graph::Value& value) {
    using enum graph::ElementType;
    if (!graph::is_float(value.type))
        return value.type == Uint64 ? Uint64 : Int64;
    const graph::FloatView* view = value.constant->floats.view();
    return view && view->encoding == graph::Encoding::Float16 && view->factors.empty() ? Float16
                                                                                       : Float32;
}

void write_halves(const graph::FloatView& view, Half* out) {
    constexpr int64_t piece_elements = 65536;
    const int64_t width = std::min(view.columns, piece_elements);
    const int64_t height = piece_elements / width;
    std::vector<float> piece;
    for (int64_t top = 0; top < view.rows; top += height) {
        for (int64_t left = 0; left < view.columns; left += width) {
            const graph::Region block = {top, std::min(height, view.rows - top), left,
                                         std::min(width, view.columns - left)};
            piece.resize(block.height * block.width);
            view.copy_to(block, piece.data(), block.width);
            to_half(piece, out + top * view.columns + left);
        }
    }
}

/// Writes the fields of one record.
class Writer {
public:
    explicit Writer(Written& sections) : sections_(sections) {}

    template <typename T>
    void operator()(const char* key, const T& member) {
        record_[key] = encode(member);
    }

    template <typename T>
    void optional(const char* key, const std::optional<T>& member) {
        if (member)
            record_[key] = encode(*member);
    }

    template <typename T>
    void optional(const char* key, const std::vector<T>& member) {
        if (!member.empty())
            record_[key] = encode(member);
    }

    void tasks(const char* key, Bytes stream) {
        std::vector<std::byte>& section = sections_.tasks;
        section.resize(align_up(std::ssize(section), ANE_TASK_ALIGNMENT));
        record_[key] = {{"offset", section.size()}, {"bytes", stream.size()}};
        section.insert(section.end(), stream.begin(), stream.end());
    }

    void constant(const char* key, const graph::Value& value) {
        record_[key] = nullptr;
        if (!value.constant)
            return;
        Json& place = sections_.places[value.constant.get()];
        if (!place.is_null()) {
            record_[key] = place;
            return;
        }
        const graph::ElementType stored_as = stored_type(value);
        const size_t bytes = graph::element_count(value.shape) * graph::element_bytes(stored_as);
        const size_t offset = align_up(int64_t(sections_.constant_bytes()), constant_alignment);
        sections_.constants.push_back({value.constant.get(), stored_as, offset, bytes});
        record_[key] = {{"offset", offset}, {"bytes", bytes}, {"stored_as", encode(stored_as)}};
        place = record_[key];
    }

    template <typename T>
    Json encode(const T& value) {
        if constexpr (Scalar<T>) {
            return value;
        } else if constexpr (std::is_enum_v<T>) {
            return graph::name_of(value);
        } else if constexpr (List<T>) {
            Json list = Json::array();
            for (const auto& element : value)
                list.push_back(encode(element));
            return list;
        } else {
            Writer writer(sections_);
            schema::fields(writer, value);
            return std::move(writer.record_);
        }
    }

private:
    static Json encode(graph::ElementType type) { return graph::type_name(type); }

    Json encode(const std::optional<graph::Unary>& function) {
        return function ? encode(graph::Operation(*function)) : Json();
    }

    Json encode(const graph::Operation& operation) {
        return std::visit(
            [&]<typename Op>(const Op& op) {
                return Json{{"name", graph::name_of(operation)},
                            {"version", schema::operation_version<Op>},
                            {"attributes", encode(op)}};
            },
            operation);
    }

    Json encode(const Segment& segment) {
        Json record = std::visit([&](const auto& each) { return encode(each); }, segment);
        record["kind"] = schema::segment_names.at(segment.index());
        return record;
    }

    Written& sections_;
    Json record_ = Json::object();
};

[[noreturn]] void refuse_as_newer(std::string_view what, const std::string& name) {
    throw InputError("the program uses {} '{}', which this version does not know; upgrade libane, "
                     "or compile the model again",
                     what, name);
}

[[noreturn]] void refuse_as_malformed(std::string_view cause) {
    throw InputError("the manifest is malformed: {}; compile the model again", cause);
}

template <typename T>
T known(const std::optional<T>& found, std::string_view what, const Json& name) {
    if (!found)
        refuse_as_newer(what, name.get<std::string>());
    return *found;
}

/// Reads the fields of one record.
class Reader {
public:
    Reader(Source& sections, const Json& record) : sections_(sections), record_(record) {}

    template <typename T>
    void operator()(const char* key, T& member) const {
        decode(record_.at(key), member);
    }

    template <typename T>
    void optional(const char* key, std::optional<T>& member) const {
        if (record_.contains(key))
            decode(record_.at(key), member.emplace());
    }

    template <typename T>
    void optional(const char* key, std::vector<T>& member) const {
        if (record_.contains(key))
            decode(record_.at(key), member);
    }

    void tasks(const char* key, std::vector<std::byte>& stream) const {
        const Bytes bytes = part_of(sections_.tasks, record_.at(key));
        count_copy(bytes);
        stream.assign(bytes.begin(), bytes.end());
    }

    void constant(const char* key, graph::Value& value) const {
        const Json& place = record_.at(key);
        if (place.is_null())
            return;
        graph::ElementType stored_as{};
        decode(place.at("stored_as"), stored_as);
        if (graph::is_float(stored_as) != graph::is_float(value.type))
            refuse_as_malformed("a constant is stored as the wrong kind of number");
        const Bytes bytes = part_of(sections_.constants, place);
        auto& shared = sections_.tensors[{bytes.data(), value.type, value.shape}];
        if (!shared) {
            count_copy(bytes);
            graph::check_shape(value.shape);
            const bool is_whole =
                bytes.size() == graph::element_count(value.shape) * graph::element_bytes(stored_as);
            auto tensor = sections_.purpose == Purpose::Describe && is_whole
                              ? graph::Tensor{stored_as, value.shape}
                              : graph::Tensor::from_bytes(stored_as, value.shape, bytes);
            tensor.type = value.type;
            shared = std::make_shared<const graph::Tensor>(std::move(tensor));
        }
        value.constant = shared;
    }

    template <typename T>
    void decode(const Json& json, T& value) const {
        if constexpr (std::is_integral_v<T> && !std::same_as<T, bool>) {
            if (!holds<T>(json))
                refuse_as_malformed("an integer is missing or out of range");
            json.get_to(value);
        } else if constexpr (Scalar<T>) {
            json.get_to(value);
        } else if constexpr (std::is_enum_v<T>) {
            value = known(graph::named<T>(json.get<std::string>()), "the variant", json);
        } else if constexpr (List<T>) {
            decode_list(json, value);
        } else {
            const Reader reader(sections_, json);
            schema::fields(reader, value);
        }
    }

private:
    /// Else a small file could have one section copied until memory runs out.
    void count_copy(Bytes part) const {
        constexpr size_t most_copies = 4;
        sections_.copied_bytes += part.size();
        if (sections_.copied_bytes >
            most_copies * (sections_.tasks.size() + sections_.constants.size()))
            refuse_as_malformed("its task streams or constants overlap");
    }

    /// It grows as it goes, since one byte of a list can stand for a large record.
    template <typename Element>
    void decode_list(const Json& json, std::vector<Element>& list) const {
        if (!json.is_array())
            refuse_as_malformed("a list is missing");
        for (const Json& element : json)
            decode(element, list.emplace_back());
    }

    template <typename Element, size_t Length>
    void decode_list(const Json& json, std::array<Element, Length>& list) const {
        if (!json.is_array() || json.size() != Length)
            refuse_as_malformed("a list has the wrong length");
        for (size_t i = 0; i < Length; ++i)
            decode(json[i], list[i]);
    }

    template <typename Integer>
    static bool holds(const Json& json) {
        return json.is_number_unsigned()
                   ? std::in_range<Integer>(json.get<uint64_t>())
                   : json.is_number_integer() && std::in_range<Integer>(json.get<int64_t>());
    }

    static void decode(const Json& json, graph::ElementType& type) {
        type = known(graph::type_named(json.get<std::string>()), "the type", json);
    }

    void decode(const Json& json, std::optional<graph::Unary>& function) const {
        if (json.is_null())
            return;
        graph::Operation operation;
        decode(json, operation);
        if (!std::holds_alternative<graph::Unary>(operation))
            refuse_as_malformed("an activation is not a function of one input");
        function = std::get<graph::Unary>(operation);
    }

    void decode(const Json& json, graph::Operation& operation) const {
        const Json& name = json.at("name");
        operation = known(graph::operation_named(name.get<std::string>()), "the operation", name);
        int64_t version = 0;
        decode(json.at("version"), version);
        std::visit(
            [&]<typename Op>(Op& op) {
                if (version != schema::operation_version<Op>)
                    refuse_as_newer(fmt::format("version {} of the operation", version), name);
                decode(json.at("attributes"), op);
            },
            operation);
    }

    void decode(const Json& json, Segment& segment) const {
        const auto kind = json.at("kind").get<std::string>();
        if (kind == schema::segment_names[0])
            decode(json, segment.emplace<0>());
        else if (kind == schema::segment_names[1])
            decode(json, segment.emplace<1>());
        else
            refuse_as_newer("the kind of segment", kind);
    }

    Bytes part_of(Bytes section, const Json& place) const {
        uint64_t offset = 0;
        uint64_t bytes = 0;
        decode(place.at("offset"), offset);
        decode(place.at("bytes"), bytes);
        return slice(section, offset, bytes, "a task stream or constant");
    }

    Source& sections_;
    const Json& record_;
};

} // namespace

void WrittenManifest::write_constants(std::span<std::byte> section) const {
    for (const auto& [tensor, stored_as, offset, bytes] : constants) {
        const graph::FloatView* view = tensor->floats.view();
        if (view && stored_as == graph::ElementType::Float16)
            write_halves(*view, reinterpret_cast<Half*>(&section[offset]));
        else if (view)
            view->copy_to(reinterpret_cast<float*>(&section[offset]), view->columns);
        else
            tensor->to_bytes(stored_as, section.subspan(offset, bytes));
    }
}

WrittenManifest write_manifest(const Program& program) {
    Written sections;
    const std::vector<uint8_t> packed = Json::to_msgpack(Writer(sections).encode(program));
    const Bytes bytes = std::as_bytes(std::span(packed));
    sections.manifest.assign(bytes.begin(), bytes.end());
    return std::move(static_cast<WrittenManifest&>(sections));
}

Program read_manifest(const ManifestSections& sections, Purpose purpose) {
    MessagePackTree manifest;
    if (const std::optional fault = manifest.read(sections.manifest))
        refuse_as_malformed(*fault);
    try {
        Program program;
        Source source{sections, purpose};
        Reader(source, manifest.root()).decode(manifest.root(), program);
        return program;
    } catch (const Json::exception& error) {
        refuse_as_malformed(error.what());
    }
}

} // namespace ane::program
