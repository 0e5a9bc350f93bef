// libuv's file functions, without a loop. Apart from file.h, since uv.h brings in many names.
#ifndef SINEW_ASSETS_FILE_CALL_H
#define SINEW_ASSETS_FILE_CALL_H

#include <uv.h>

// Runs one of libuv's file functions to its end, and gives its result.
#define FS(function, ...)                                           \
    __extension__({                                                 \
        uv_fs_t request_;                                           \
        int result_ = function(NULL, &request_, __VA_ARGS__, NULL); \
        uv_fs_req_cleanup(&request_);                               \
        result_;                                                    \
    })

// Zero, or libuv's error.
static inline int file_status(const char *path, uv_stat_t *status) {
    uv_fs_t request;
    int result = uv_fs_stat(NULL, &request, path, NULL);
    *status = result == 0 ? request.statbuf : (uv_stat_t){0};
    uv_fs_req_cleanup(&request);
    return result;
}

#endif
