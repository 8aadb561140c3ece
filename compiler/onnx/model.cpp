// SPDX-License-Identifier: MIT
#include "compiler/onnx/model.hpp"

#include "compiler/graph/allowance.hpp"
#include "compiler/graph/demand.hpp"
#include "compiler/onnx/external_data.hpp"
#include "compiler/onnx/graph_importer.hpp"
#include "compiler/onnx/inputs.hpp"
#include "compiler/support/file.hpp"
#include "compiler/support/file_descriptor.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <set>

namespace ane::importer {
namespace {

void add_location(const StoredTensor& tensor, std::set<std::string>& locations) {
    if (tensor.external && tensor.external->contains("location"))
        locations.insert(tensor.external->at("location"));
}

void add_locations(const GraphDescription& graph, std::set<std::string>& locations) {
    for (const auto& [name, tensor] : graph.initializers)
        add_location(tensor, locations);
    for (const NodeDescription& node : graph.nodes) {
        for (const auto& [name, attribute] : node.attributes) {
            if (const auto* tensor = std::get_if<StoredTensor>(&attribute))
                add_location(*tensor, locations);
            else if (const auto* inner = std::get_if<std::shared_ptr<GraphDescription>>(&attribute))
                add_locations(**inner, locations);
        }
    }
}

/// Without its holes, which cost nothing to make.
int64_t stored_bytes(const FileDescriptor& file) {
    int64_t total = 0;
    for (off_t end = 0, start = 0; (start = ::lseek(file.get(), end, SEEK_DATA)) >= 0;
         total += end - start)
        if ((end = ::lseek(file.get(), start, SEEK_HOLE)) <= start)
            break;
    return total;
}

/// Each file counts once, by however many names it goes. One that cannot be used counts as empty,
/// and is refused when it is read.
int64_t size_of_data_files(const Document& document) {
    std::set<std::string> locations;
    add_locations(document.graph, locations);
    std::set<std::pair<dev_t, ino_t>> seen;
    int64_t total = 0;
    for (const std::string& location : locations) {
        try {
            const std::filesystem::path path = locate_external(location, document.model_file);
            const FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
            struct stat status = {};
            if (::fstat(file.get(), &status) == 0 &&
                seen.emplace(status.st_dev, status.st_ino).second)
                total += stored_bytes(file);
        } catch (const InputError&) {
            continue;
        }
    }
    return total;
}

/// Returns how many bytes that was.
int64_t adopt_external_data(Document& document, const DataFinder& find_data) {
    int64_t total = 0;
    for (auto& [name, tensor] : document.graph.initializers) {
        const auto data = tensor.external ? find_data(name) : std::nullopt;
        if (!data)
            continue;
        tensor.external.reset();
        tensor.data = data->size() < least_buffered_bytes
                          ? share(std::vector(data->begin(), data->end()))
                          : copy_aligned({&*data, 1}).front();
        document.outline.add(tensor.name);
        document.raw_data.push_back(tensor.data);
        total += std::ssize(*data);
    }
    return total;
}

} // namespace

struct Model::Contents {
    Document document;
    int64_t bytes = 0; ///< Without its data files.
};

Model::Model(std::span<const std::byte> bytes, const std::filesystem::path& model_file,
             const DataFinder& find_data)
    : contents_(std::make_unique<Contents>(
          Contents{parse_document(bytes, model_file), std::ssize(bytes)})) {
    if (find_data)
        contents_->bytes += adopt_external_data(contents_->document, find_data);
}

Model::~Model() = default;

std::vector<DeclaredInput> Model::inputs() const {
    const GraphDescription& graph = contents_->document.graph;
    std::vector<DeclaredInput> declared;
    for (const PortDescription& input : graph.inputs)
        if (!graph.initializers.contains(input.name))
            declared.push_back(declare(input));
    return declared;
}

std::vector<std::string> Model::output_names() const {
    const std::vector<PortDescription>& outputs = contents_->document.graph.outputs;
    std::vector<std::string> names;
    names.reserve(outputs.size());
    for (const PortDescription& output : outputs)
        names.push_back(output.name);
    return names;
}

std::vector<std::string> Model::data_files() const {
    std::set<std::string> locations;
    add_locations(contents_->document.graph, locations);
    std::vector<std::string> files;
    files.reserve(locations.size());
    for (const std::string& location : locations)
        files.push_back(contents_->document.model_file.parent_path() / location);
    return files;
}

Digest Model::digest() const {
    Digest digest = contents_->document.outline;
    for (const SharedBytes& data : contents_->document.raw_data)
        digest.add(data.bytes);
    std::set<std::string> locations;
    add_locations(contents_->document.graph, locations);
    for (const std::string& location : locations)
        digest.add(FileBytes(locate_external(location, contents_->document.model_file)).bytes());
    return digest;
}

int64_t Model::given_bytes(const Options& options) const {
    int64_t total = contents_->bytes + size_of_data_files(contents_->document);
    for (const auto& [name, tensor] : options.constants)
        total += graph::host_bytes(tensor.type, tensor.shape);
    return total;
}

graph::Graph Model::import(const Options& options) const {
    const graph::Allowance allowance(graph::allowed_for(given_bytes(options)));
    return import_graph(contents_->document, options);
}

const Document& Model::document() const {
    return contents_->document;
}

} // namespace ane::importer
