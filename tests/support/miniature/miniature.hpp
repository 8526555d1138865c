// The shape of Arm NN's backend registry, small enough to build in every way in a second.
#pragma once
#include <functional>
#include <string>
#include <unordered_map>

namespace armnn {

class BackendId {
public:
    BackendId(const char* id) : m_Id{id} {}
    BackendId(const std::string& id) : m_Id{id} {}
    const std::string& Get() const { return m_Id; }

private:
    std::string m_Id;
};

class IBackendInternal {
public:
    virtual ~IBackendInternal();
    virtual const BackendId& GetId() const = 0;
};

class BackendRegistry {
public:
    using Factory = std::function<IBackendInternal*()>;
    void Register(const BackendId& id, Factory factory);
    void Deregister(const BackendId& id);
    bool IsBackendRegistered(const BackendId& id) const;
    void Print() const;

    struct StaticRegistryInitializer {
        StaticRegistryInitializer(BackendRegistry& registry, const BackendId& id, Factory factory) {
            registry.Register(id, factory);
        }
    };

    using FactoryStorage = std::unordered_map<std::string, Factory>;
    static void Swap(BackendRegistry& instance, FactoryStorage& other);

    virtual ~BackendRegistry() {}

private:
    FactoryStorage m_Factories;
};

BackendRegistry& BackendRegistryInstance();

struct RefBackend : IBackendInternal {
    static const BackendId& GetIdStatic();
    const BackendId& GetId() const override;
};

}  // namespace armnn

namespace acme {

// Out of tree, and with an id too long for a string's own buffer.
struct Npu : armnn::IBackendInternal {
    static const armnn::BackendId& GetIdStatic();
    const armnn::BackendId& GetId() const override;
};

}  // namespace acme
