#include "io/io.h"

const struct io *io = &io_udp;
