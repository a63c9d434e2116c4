#include "control/orders.h"

#include <poll.h>
#include <string.h>
#include <unistd.h>

static struct {
    char bytes[2048];
    size_t filled;
    bool ended;
} input;

static char *line_end(void)
{
    return memchr(input.bytes, '\n', input.filled);
}

static bool read_order(struct args *order)
{
    static char line[sizeof input.bytes];
    struct pollfd in = {.fd = STDIN_FILENO, .events = POLLIN};

    if (!line_end() && !input.ended && poll(&in, 1, 0) > 0) {
        ssize_t got = read(in.fd, input.bytes + input.filled, sizeof input.bytes - input.filled);
        if (got > 0)
            input.filled += (size_t)got;
        else
            input.ended = true;
    }
    char *end = line_end();
    if (end) {
        size_t length = (size_t)(end - input.bytes);
        memcpy(line, input.bytes, length);
        line[length] = '\0';
        input.filled -= length + 1;
        memmove(input.bytes, end + 1, input.filled);
    } else if (input.ended) {
        strcpy(line, "quit");
    } else {
        return false;
    }
    args_from_line(order, line);
    return true;
}

static bool (*source)(struct args *order) = read_order;

void orders_divert(bool (*next)(struct args *order))
{
    source = next;
}

bool orders_next(struct args *order)
{
    return source(order);
}

void orders_wait(struct port *port, int64_t timeout)
{
    if (!line_end())
        io->wait(port, STDIN_FILENO, max_i64(timeout, 0));
}
