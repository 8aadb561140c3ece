// SPDX-License-Identifier: MIT
#include "compiler/program/message_pack.hpp"

#include <fmt/format.h>

namespace ane::program {
namespace {

using Json = nlohmann::json;

constexpr size_t max_depth = 64;

class TreeBuilder : public Json::json_sax_t {
public:
    explicit TreeBuilder(Json& root) : next_(&root) {}

    std::string fault = "it is not MessagePack";

    bool start_object(size_t /*size*/) override { return open(Json::object()); }
    bool start_array(size_t /*size*/) override { return open(Json::array()); }
    bool end_object() override { return close(); }
    bool end_array() override { return close(); }

    bool key(std::string& name) override {
        const auto [member, is_new] = open_.back()->get_ref<Json::object_t&>().try_emplace(name);
        next_ = &member->second;
        if (!is_new)
            fault = fmt::format("the key '{}' is there twice", name);
        return is_new;
    }

    bool null() override { return add(nullptr); }
    bool boolean(bool value) override { return add(value); }
    bool number_integer(int64_t value) override { return add(value); }
    bool number_unsigned(uint64_t value) override { return add(value); }
    bool number_float(double value, const std::string& /*text*/) override { return add(value); }
    bool string(std::string& value) override { return add(std::move(value)); }
    bool binary(binary_t& value) override { return add(std::move(value)); }
    bool parse_error(size_t /*position*/, const std::string& /*token*/,
                     const Json::exception& /*error*/) override {
        return false;
    }

private:
    bool add(Json value) {
        if (!open_.empty() && open_.back()->is_array())
            next_ = &open_.back()->emplace_back();
        *next_ = std::move(value);
        return true;
    }

    bool open(Json container) {
        if (open_.size() == max_depth) {
            fault = fmt::format("it nests deeper than the limit of {}", max_depth);
            return false;
        }
        add(std::move(container));
        open_.push_back(next_);
        return true;
    }

    bool close() {
        open_.pop_back();
        return true;
    }

    std::vector<Json*> open_;
    Json* next_; ///< Where the next value goes, unless that is the end of a list.
};

/// An empty container's destructor allocates nothing.
void empty(Json& json) noexcept {
    if (auto* list = json.get_ptr<Json::array_t*>())
        for (Json& element : *list)
            empty(element);
    if (auto* record = json.get_ptr<Json::object_t*>())
        for (auto& [key, member] : *record)
            empty(member);
    json.clear();
}

} // namespace

MessagePackTree::MessagePackTree() : root_(nullptr) {}

MessagePackTree::~MessagePackTree() {
    empty(root_);
}

std::optional<std::string> MessagePackTree::read(std::span<const std::byte> bytes) {
    const auto* begin = reinterpret_cast<const char*>(bytes.data());
    TreeBuilder builder(root_);
    if (Json::sax_parse(begin, begin + bytes.size(), &builder, Json::input_format_t::msgpack))
        return std::nullopt;
    return builder.fault;
}

} // namespace ane::program
