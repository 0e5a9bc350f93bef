// Moves bytes, and cuts them into messages.
#ifndef SINEW_CLIENT_TRANSPORT_H
#define SINEW_CLIENT_TRANSPORT_H

#include "state.h"

typedef void sinew_message_taker(sinew_client *client, const sinew_message *message);

// Sends what the socket takes now, older bytes first, and keeps the rest.
void sinew_client_send(sinew_client *client, const char *bytes, size_t size);

// Waits for the socket for at most `seconds`, then sends and receives once. False if nothing moved.
bool sinew_client_exchange(sinew_client *client, double seconds, sinew_message_taker *take);

// Ends the connection, for the first cause that is given.
void sinew_client_lose(sinew_client *client, const char *cause, const char *detail);
bool sinew_client_alive(const sinew_client *client, sinew_error *error);

// Ends the connection because a message is malformed.
bool sinew_client_distrust(sinew_client *client, const char *what, sinew_error *error);

#endif
