// SPDX-License-Identifier: MIT
#include "compiler/onnx/wire.hpp"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

namespace ane::importer {

std::optional<SplitMessage> split_field(std::span<const std::byte> message, int number) {
    using Wire = google::protobuf::internal::WireFormatLite;
    const auto size = static_cast<int>(message.size());
    google::protobuf::io::CodedInputStream stream(reinterpret_cast<const uint8_t*>(message.data()),
                                                  size);
    SplitMessage split;
    for (int start = 0; start < size; start = stream.CurrentPosition()) {
        const uint32_t tag = stream.ReadTag();
        if (tag == Wire::MakeTag(number, Wire::WIRETYPE_LENGTH_DELIMITED)) {
            int length = 0;
            if (!stream.ReadVarintSizeAsInt(&length) || !stream.Skip(length))
                return std::nullopt;
            split.values.push_back(message.subspan(stream.CurrentPosition() - length, length));
        } else if (Wire::SkipField(&stream, tag)) {
            split.rest.append(reinterpret_cast<const char*>(&message[start]),
                              stream.CurrentPosition() - start);
        } else {
            return std::nullopt;
        }
    }
    return split;
}

} // namespace ane::importer
