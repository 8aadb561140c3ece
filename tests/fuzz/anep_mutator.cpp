// SPDX-License-Identifier: MIT
// Changes one part of an .anep input; most often the manifest, in a way that leaves it MessagePack.
#include "compiler/graph/names.hpp"
#include "tests/fuzz/anep_parts.hpp"
#include "tests/fuzz/dice.hpp"

#include <nlohmann/json.hpp>

namespace ane::fuzz {
namespace {

using Json = nlohmann::json;

struct Place {
    Json* value;
    std::string_view key; ///< Of the nearest record.
};

void list_places(Json& json, std::string_view key, std::vector<Place>& places) {
    places.push_back({&json, key});
    if (json.is_structured())
        for (auto member = json.begin(); member != json.end(); ++member)
            list_places(*member, json.is_object() ? member.key() : key, places);
}

Json another_under(std::string_view key, std::vector<Place> places, Dice& dice) {
    std::erase_if(places, [&](const Place& place) { return place.key != key; });
    return *dice.among(places).value;
}

std::string another_name(const Place& place, Dice& dice) {
    using namespace graph;
    if (place.key == "type" || place.key == "stored_as")
        return std::string(type_name(ElementType(dice.below(size_t(ElementType::Bool) + 1))));
    if (place.key == "kind" && dice.one_in(2))
        return std::string(dice.one_in(2) ? dice.among(Names<Binary::Kind>::all)
                                          : dice.among(Names<Unary::Kind>::all));
    std::string text = *place.value;
    mutate_bytes(text, 8);
    return text;
}

void mutate_member(Json& manifest, Dice& dice) {
    std::vector<Place> places;
    list_places(manifest, {}, places);
    const Place place = dice.among(places);
    Json& value = *place.value;
    if (dice.one_in(40)) {
        value = Json(*dice.among(places).value);
    } else if (value.is_number_integer() && !dice.one_in(8)) {
        value = dice.integer(value);
    } else if (value.is_number_float()) {
        value = dice.real();
    } else if (value.is_boolean()) {
        value = !value.get<bool>();
    } else if (value.is_string() && dice.one_in(2)) {
        value = another_name(place, dice);
    } else if (value.is_array() && !value.empty() && dice.one_in(2)) {
        value.erase(dice.below(value.size()));
    } else if (value.is_array()) {
        value.push_back(value.empty() ? Json(dice.integer(1)) : dice.among(value));
    } else if (value.is_object() && !value.empty() && dice.one_in(8)) {
        value.erase(std::next(value.begin(), static_cast<int>(dice.below(value.size()))));
    } else {
        value = another_under(place.key, places, dice);
    }
}

/// A size is repeated in shapes, placements and attributes, which must agree to be accepted.
void mutate_size(Json& manifest, Dice& dice) {
    std::vector<Place> places;
    list_places(manifest, {}, places);
    std::erase_if(places, [](const Place& place) {
        return !place.value->is_number_integer() ||
               (place.key != "shape" && place.key != "size" && place.key != "sizes");
    });
    if (places.empty())
        return;
    const int64_t old = *dice.among(places).value;
    const int64_t size = dice.integer(old);
    for (const Place& place : places)
        if (*place.value == old)
            *place.value = size;
}

void mutate(AnepParts& parts, Dice& dice) {
    if (!dice.one_in(4)) {
        Json manifest = Json::from_msgpack(parts[Manifest], true, false);
        if (!manifest.is_discarded()) {
            (dice.one_in(6) ? mutate_size : mutate_member)(manifest, dice);
            parts[Manifest] = Json::to_msgpack(manifest);
            return;
        }
    }
    constexpr size_t header_and_table = 168;
    const size_t part = dice.below(PartCount);
    if (part == Damage)
        parts[part].resize(header_and_table);
    mutate_bytes(parts[part], 4);
}

} // namespace
} // namespace ane::fuzz

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
    using namespace ane::fuzz;
    Dice dice(seed);
    AnepParts parts = split_parts({data, size});
    mutate(parts, dice);
    const std::vector<uint8_t> input = join_parts(parts);
    return input.size() > max_size ? size : std::ranges::copy(input, data).out - data;
}
