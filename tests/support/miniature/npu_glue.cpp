// A registrar with neither upstream's file name nor its helper class.
#include "miniature.hpp"

namespace {

struct Glue {
    Glue() {
        armnn::BackendRegistryInstance().Register(acme::Npu::GetIdStatic(),
                                                  [] { return new acme::Npu; });
    }
};

Glue glue __attribute__((init_priority(101)));

}  // namespace
