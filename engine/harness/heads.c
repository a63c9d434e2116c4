/* Skims a real socket on loopback. It reports its port, and then, for each line of stdin, the
 * length and the head of every packet that is queued. */
#include <stdio.h>

#include "io/net.h"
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

int main(void)
{
    struct net_socket sock;
    union net_address local;
    net_parse(&local, "127.0.0.1", 0);
    if (net_open_receiver(&sock, &local, 4 << 20) || !net_allow_joining(&sock))
        emit_fatal("cannot listen", 0);
    sock.skim = true;
    net_local_address(&sock, &local);
    emit_begin("ready");
    emit_u64("port", ntohs(local.v4.sin_port));
    emit_end();

    struct args line;
    while (script_next(&line)) {
        const struct net_datagram *datagrams;
        for (size_t count; (count = net_receive(&sock, &datagrams));) {
            for (size_t i = 0; i < count; i++)
                report_packets(&datagrams[i]);
        }
        emit_begin("drained");
        emit_bool("skim-failed", sock.skim_failed);
        emit_end();
    }
    return 0;
}
