// Where the reason for a failure goes, since no exception may leave the C API.
#pragma once

#include <tensorflow/lite/c/c_api_types.h>

#include <cstdarg>
#include <cstdio>
#include <exception>

namespace armnn_deploy::c_api {

struct Reporter {
    void (*callback)(void* user_data, const char* format, va_list arguments) = nullptr;
    void* user_data = nullptr;

    [[gnu::format(printf, 2, 3)]] TfLiteStatus Fail(const char* format, ...) const {
        va_list arguments;
        va_start(arguments, format);
        if (callback) {
            callback(user_data, format, arguments);
        } else {
            std::fputs("ERROR: ", stderr);
            std::vfprintf(stderr, format, arguments);
            std::fputc('\n', stderr);
        }
        va_end(arguments);
        return kTfLiteError;
    }

    template <typename Work>
    TfLiteStatus Try(Work work) const {
        try {
            work();
            return kTfLiteOk;
        } catch (const std::exception& error) {
            return Fail("%s", error.what());
        } catch (...) {
            return Fail("an exception of an unknown type was thrown");
        }
    }
};

}  // namespace armnn_deploy::c_api
