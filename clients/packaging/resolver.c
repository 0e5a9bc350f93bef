// A static glibc must not load the system's name services, which belong to another version of it.
// These two are built in.
#include <stdlib.h>

#ifdef __GLIBC__
#include <nss.h>

__attribute__((constructor)) static void use_built_in_resolvers(void) {
    __nss_configure_lookup("hosts", "files dns");
}
#endif
