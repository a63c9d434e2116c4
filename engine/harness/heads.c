/* Skims a real socket on loopback. It reports its port, and then, for each line of stdin, the
 * length and the head of every packet until the port says that it is drained. With skim=0 it reads
 * without GRO. */
#include <stdio.h>

#include "io/address.h"
#include "io/io.h"
#include "script.h"

static void report_packets(const struct net_datagram *datagram)
{
    size_t at = 0;
    do {
        size_t length = min_u64(datagram->segment, datagram->length - at);
        size_t known = min_u64(min_u64(length, NET_HEAD_BYTES), datagram->captured - at);
        char head[2 * NET_HEAD_BYTES + 1] = "";
        for (size_t i = 0; i < known; i++)
            snprintf(head + 2 * i, 3, "%02x", datagram->bytes[at + i]);
        emit_begin("packet");
        emit_u64("length", length);
        emit_text("head", head);
        emit_end();
        at += length;
    } while (at < datagram->captured);
}

int main(int argc, char **argv)
{
    struct args line;
    args_from_argv(&line, argc, argv);
    struct port port;
    union net_address local;
    address_parse(&local, "127.0.0.1", 0);
    if (io->listen(&port, &local, 4 << 20))
        fatal("cannot listen", 0);
    port.skim = script_int(&line, "skim", 1);
    if (port.skim)
        io->enable_gro(&port);
    emit_begin("ready");
    emit_u64("port", address_port(&port.local));
    emit_end();

    while (script_next(&line)) {
        const struct net_datagram *datagrams;
        do {
            size_t count = io->receive(&port, &datagrams);
            for (size_t i = 0; i < count; i++)
                report_packets(&datagrams[i]);
        } while (!port.drained);
        emit_begin("drained");
        emit_bool("skim-failed", port.skim_failed);
        emit_u64("drops", io->drops(&port));
        emit_end();
    }
    return 0;
}
