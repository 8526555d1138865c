#include "miniature.hpp"

const armnn::BackendId& acme::Npu::GetIdStatic() {
    static const armnn::BackendId id{"AcmeNeuralProcessor9"};
    return id;
}

const armnn::BackendId& acme::Npu::GetId() const { return GetIdStatic(); }
