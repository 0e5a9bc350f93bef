#include "server/token.h"

#include <nettle/memops.h>
#include <nettle/sha2.h>
#include <string.h>

static void digest_of(sinew_bytes text, uint8_t digest[SHA256_DIGEST_SIZE]) {
    struct sha256_ctx hash;
    sha256_init(&hash);
    sha256_update(&hash, text.size, (const uint8_t *)text.data);
    sha256_digest(&hash, SHA256_DIGEST_SIZE, digest);
}

bool token_matches(const sinew_value *offer, const char *token) {
    sinew_bytes text;
    if (!sinew_as_bytes(offer, &text) || text.size == 0) return false;
    uint8_t offered[SHA256_DIGEST_SIZE];
    uint8_t wanted[SHA256_DIGEST_SIZE];
    digest_of(text, offered);
    digest_of((sinew_bytes){token, strlen(token)}, wanted);
    return memeql_sec(offered, wanted, SHA256_DIGEST_SIZE);
}
