#include "miniature.hpp"

int main(int count, char**) {
    if (count > 5) {  // links the class, whether or not it is registered
        armnn::IBackendInternal* volatile backend = new acme::Npu;
        delete backend;
    }
    armnn::BackendRegistryInstance().Print();
}
