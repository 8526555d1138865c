// Uses every public name of the two headers. It is built against an SDK that embeds "dense".
#include <armnn/ArmNN.hpp>
#include <armnnTfLiteParser/ITfLiteParser.hpp>
#include <armnn_deploy/models.hpp>
#include <armnn_deploy/placement.hpp>
#include <cstdio>
#include <sstream>
#include <type_traits>

#define HAS_TYPE(expression, ...) static_assert(std::is_same_v<decltype(expression), __VA_ARGS__>)
#define EXPECT(...) ((__VA_ARGS__) || std::puts("failed: " #__VA_ARGS__))

using armnn_deploy::ApplyPlacement;
using armnn_deploy::Crc32;
using armnn_deploy::EmbeddedModel;
using armnn_deploy::FindModel;
using armnn_deploy::KnownModel;
using armnn_deploy::KnownModels;
using armnn_deploy::Pin;
using armnn_deploy::Place;
using armnn_deploy::Span;
using Bytes = std::vector<std::uint8_t>;

HAS_TYPE(Span<int>::data, const int*);
HAS_TYPE(Span<int>::size, std::size_t);
HAS_TYPE(Span<int>().begin(), const int*);
HAS_TYPE(Span<int>().end(), const int*);
HAS_TYPE(Pin::op, unsigned);
HAS_TYPE(Pin::backend, const char*);
HAS_TYPE(KnownModel::name, const char*);
HAS_TYPE(KnownModel::size, std::size_t);
HAS_TYPE(KnownModel::crc32, std::uint32_t);
HAS_TYPE(KnownModel::pins, Span<Pin>);
HAS_TYPE(KnownModel::embedded, const std::uint8_t*);
HAS_TYPE(KnownModels(), Span<KnownModel>);
HAS_TYPE(Crc32(Bytes()), std::uint32_t);
HAS_TYPE(FindModel(Bytes()), const KnownModel*);
HAS_TYPE(EmbeddedModel(std::string_view()), Bytes);
HAS_TYPE(Place(std::declval<armnn::INetwork&>(), Pin()), void);
HAS_TYPE(ApplyPlacement(std::declval<armnn::INetwork&>(), Bytes()), bool);

bool IsRefused(armnn::INetwork& network, Pin pin) {
    try {
        Place(network, pin);
        return false;
    } catch (const armnn::InvalidArgumentException&) {
        return true;
    }
}

bool UsesCpuRef(const armnn::INetwork& network) {
    const auto runtime = armnn::IRuntime::Create({});
    std::ostringstream graph;
    armnn::Optimize(network, {"CpuAcc", "CpuRef"}, runtime->GetDeviceSpec())->SerializeToDot(graph);
    return graph.str().find("CpuRef") != std::string::npos;
}

int main() {
    const Bytes model = EmbeddedModel("dense");
    const Bytes digits = {'1', '2', '3', '4', '5', '6', '7', '8', '9'};
    EXPECT(Crc32(digits) == 0xcbf43926);
    EXPECT(EmbeddedModel("other").empty());
    EXPECT(FindModel(digits) == nullptr);

    const Span<KnownModel> table = KnownModels();
    EXPECT(table.size == 1 && table.begin() == table.data && table.end() == table.data + 1);
    const KnownModel& known = *table.begin();
    EXPECT(FindModel(model) == &known);
    EXPECT(known.name == std::string("dense") && known.crc32 == Crc32(model));
    EXPECT(Bytes(known.embedded, known.embedded + known.size) == model);

    // The order of the members counts too.
    const Pin pin = {0, "CpuRef"};
    const KnownModel own = {"own", 9, 7, {&pin, 1}, digits.data()};
    EXPECT(own.size == 9 && own.crc32 == 7 && own.pins.size == 1 && Span<Pin>().size == 0);

    const auto parser = armnnTfLiteParser::ITfLiteParser::Create();
    const armnn::INetworkPtr network = parser->CreateNetworkFromBinary(model);
    EXPECT(ApplyPlacement(*network, model) && !ApplyPlacement(*network, digits));
    EXPECT(IsRefused(*network, {9, "CpuRef"}) && IsRefused(*network, {0, "Absent"}));
    EXPECT(!UsesCpuRef(*network));
    Place(*network, pin);
    EXPECT(UsesCpuRef(*network));
    std::puts("done");
}
