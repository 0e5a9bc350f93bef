// The result of `describe`.
#ifndef SINEW_PROTOCOL_DESCRIBE_H
#define SINEW_PROTOCOL_DESCRIBE_H

#include "protocol/writer.h"

void sinew_pack_description(sinew_writer *writer);

#endif
