#include "miniature.hpp"

using namespace armnn;

static BackendRegistry::StaticRegistryInitializer helper{
    BackendRegistryInstance(), RefBackend::GetIdStatic(), [] { return new RefBackend; }};
