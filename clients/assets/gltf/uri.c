#include "clients/assets/gltf/storage.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
static const char base64_digits[] = LETTERS "0123456789+/";

bool uri_is_data(const char *uri) { return strncasecmp(uri, "data:", 5) == 0; }

static const char *without_file_scheme(const char *uri) {
    if (strncasecmp(uri, "file:///", 8) != 0) return uri;
    return isalpha((unsigned char)uri[8]) && path_is_absolute(uri + 8) ? uri + 8 : uri + 7;
}

bool uri_is_remote(const char *uri) {
    uri = without_file_scheme(uri);
    size_t scheme = strspn(uri, LETTERS "0123456789+-.");
    // A scheme of one letter is a Windows drive.
    return strncmp(uri, "//", 2) == 0 || (scheme > 1 && uri[scheme] == ':' && !uri_is_data(uri));
}

static bool decode_data(const char *uri, sinew_arena *memory, byte_span *bytes,
                        sinew_error *error) {
    const char *text = strstr(uri, ";base64,");
    if (!text) return asset_malformed(error, "its data URI is not base64");
    text += strlen(";base64,");
    unsigned char *data = sinew_arena_take(memory, strlen(text) / 4 + 1, 3, error);
    if (!data) return false;
    signed char values[256];
    memset(values, -1, sizeof values);
    for (signed char i = 0; i < 64; i++) values[(unsigned char)base64_digits[i]] = i;
    size_t size = 0;
    uint32_t bits = 0, bit_count = 0;
    for (const unsigned char *at = (const unsigned char *)text; *at && *at != '='; at++) {
        if (isspace(*at)) continue;
        if (values[*at] < 0) return asset_malformed(error, "its data URI has broken base64");
        bits = (bits & 0xFF) << 6 | (uint32_t)values[*at];
        bit_count += 6;
        if (bit_count >= 8) data[size++] = (unsigned char)(bits >> (bit_count -= 8));
    }
    *bytes = (byte_span){data, size};
    return true;
}

char *uri_from_data(const byte_span *parts, size_t count, sinew_arena *memory, sinew_error *error) {
    static const char prefix[] = "data:application/octet-stream;base64,";
    size_t size = 0;
    for (size_t i = 0; i < count; i++) size += parts[i].size;
    char *uri = sinew_arena_take(memory, sizeof prefix + (size + 2) / 3 * 4, 1, error);
    if (!uri) return NULL;
    memcpy(uri, prefix, sizeof prefix);
    char *end = uri + strlen(prefix);
    uint32_t bits = 0, bit_count = 0;
    for (size_t i = 0; i < count; i++) {
        for (size_t at = 0; at < parts[i].size; at++) {
            bits = (bits & 0xFF) << 8 | ((const unsigned char *)parts[i].data)[at];
            for (bit_count += 8; bit_count >= 6;)
                *end++ = base64_digits[bits >> (bit_count -= 6) & 63];
        }
    }
    if (bit_count) *end++ = base64_digits[bits << (6 - bit_count) & 63];
    memset(end, '=', (3 - size % 3) % 3);
    return uri;
}

// In place. Exporters on Windows write backslashes.
static void unescape(char *uri) {
    char *end = uri;
    for (const char *at = uri; *at; at++) {
        if (at[0] == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2])) {
            *end++ = (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16);
            at += 2;
        } else {
            *end++ = *at == '\\' ? '/' : *at;
        }
    }
    *end = '\0';
}

char *uri_path(character_asset *asset, const char *uri, sinew_error *error) {
    if (!asset->storage->folder) {
        asset_malformed(error, "%s is a file, and the asset has no folder", uri);
        return NULL;
    }
    char *path = sinew_arena_format(&asset->memory, error, "%s", without_file_scheme(uri));
    if (!path) return NULL;
    unescape(path);
    // Windows would log in to that server merely to resolve the path.
    if (strncmp(path, "//", 2) == 0) {
        asset_malformed(error, "%s is on the network; download it beside the asset", uri);
        return NULL;
    }
    if (!path_is_absolute(path))
        path = sinew_arena_format(&asset->memory, error, "%s/%s", asset->storage->folder, path);
    return path ? path_resolve(path, &asset->memory, error) : NULL;
}

static bool lies_within(const char *path, const char *folder) {
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (length == 1 || path[length] == '/');
}

bool uri_read(character_asset *asset, const char *uri, byte_span *bytes, sinew_error *error) {
    if (uri_is_data(uri)) return decode_data(uri, &asset->memory, bytes, error);
    if (uri_is_remote(uri))
        return asset_malformed(error, "%s is on the network; download it beside the asset", uri);
    const char *path = uri_path(asset, uri, error);
    if (!path) return false;
    if (!asset->storage->allow_outside && !lies_within(path, asset->storage->folder))
        return asset_malformed(
            error, "%s lies outside the asset's folder; --allow-outside permits that", uri);
    return file_read(path, ASSET_MAX_BYTES, &asset->memory, bytes, error) &&
           sinew_text_list_add(&asset->files, path, &asset->memory, error);
}

char *uri_from_path(const char *path, const char *folder, sinew_arena *memory, sinew_error *error) {
    char *uri =
        sinew_arena_take(memory, strlen(path) + strlen(folder) + sizeof "file:///", 3, error);
    char *common = sinew_arena_format(memory, error, "%s", folder);
    if (!uri || !common) return NULL;
    char *end = uri;
    while (common[0] && !lies_within(path, common)) {
        char *slash = strrchr(common, '/');
        *(slash ? slash : common) = '\0';
        end += snprintf(end, sizeof "../", "../");
    }
    const char *rest = path + strlen(common);
    // No relative path leads to another of Windows' drives.
    if (!common[0] && path[0] != '/') {
        end = uri + snprintf(uri, sizeof "file:///C:/", "file:///%.2s/", path);
        rest += 2;
    }
    for (rest += *rest == '/'; *rest; rest++) {
        if (strchr(LETTERS "0123456789-._~/", *rest))
            *end++ = *rest;
        else
            end += snprintf(end, 4, "%%%02X", (unsigned char)*rest);
    }
    *end = '\0';
    return uri;
}
