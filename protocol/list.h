// BSD's intrusive lists. Windows and musl lack the header, so the macros in use are defined here.
#ifndef SINEW_PROTOCOL_LIST_H
#define SINEW_PROTOCOL_LIST_H

#if __has_include(<sys/queue.h>)
#include <sys/queue.h>
#else
#include <stddef.h>

// clang-format off
// Each `back` points to the pointer that leads to the item, and each `end` to the last, null one.
#define LIST_HEAD(name, type) struct name { struct type *first; }
#define LIST_ENTRY(type) struct { struct type *next, **back; }
#define LIST_FIRST(list) ((list)->first)
#define LIST_EMPTY(list) (!(list)->first)
#define LIST_NEXT(item, link) ((item)->link.next)
#define LIST_FOREACH(item, list, link) for ((item) = (list)->first; (item); (item) = (item)->link.next)
#define LIST_INSERT_HEAD(list, item, link) do { \
    if (((item)->link.next = (list)->first)) (list)->first->link.back = &(item)->link.next; \
    (item)->link.back = &(list)->first; \
    (list)->first = (item); \
} while (0)
#define LIST_REMOVE(item, link) do { \
    if ((item)->link.next) (item)->link.next->link.back = (item)->link.back; \
    *(item)->link.back = (item)->link.next; \
} while (0)

#define STAILQ_HEAD(name, type) struct name { struct type *first, **end; }
#define STAILQ_HEAD_INITIALIZER(list) {NULL, &(list).first}
#define STAILQ_ENTRY(type) struct { struct type *next; }
#define STAILQ_FIRST LIST_FIRST
#define STAILQ_EMPTY LIST_EMPTY
#define STAILQ_NEXT LIST_NEXT
#define STAILQ_FOREACH LIST_FOREACH
#define STAILQ_INIT(list) ((list)->first = NULL, (list)->end = &(list)->first)
#define STAILQ_INSERT_TAIL(list, item, link) \
    ((item)->link.next = NULL, *(list)->end = (item), (list)->end = &(item)->link.next)
#define STAILQ_REMOVE_HEAD(list, link) do { \
    if (!((list)->first = (list)->first->link.next)) (list)->end = &(list)->first; \
} while (0)
#define STAILQ_CONCAT(list, more) do { \
    if (!(more)->first) break; \
    *(list)->end = (more)->first; \
    (list)->end = (more)->end; \
    STAILQ_INIT(more); \
} while (0)

#define TAILQ_HEAD STAILQ_HEAD
#define TAILQ_HEAD_INITIALIZER STAILQ_HEAD_INITIALIZER
#define TAILQ_ENTRY LIST_ENTRY
#define TAILQ_FIRST LIST_FIRST
#define TAILQ_EMPTY LIST_EMPTY
#define TAILQ_FOREACH LIST_FOREACH
#define TAILQ_INIT STAILQ_INIT
#define TAILQ_INSERT_TAIL(list, item, link) \
    ((item)->link.back = (list)->end, STAILQ_INSERT_TAIL(list, item, link))
#define TAILQ_REMOVE(list, item, link) do { \
    if (!(item)->link.next) (list)->end = (item)->link.back; \
    LIST_REMOVE(item, link); \
} while (0)
#define TAILQ_CONCAT(list, more, link) do { \
    if ((more)->first) (more)->first->link.back = (list)->end; \
    STAILQ_CONCAT(list, more); \
} while (0)
// clang-format on
#endif

#endif
